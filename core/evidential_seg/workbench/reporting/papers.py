"""The publication behind each method."""

PAPERS = {
    "etc": "Zhang Z, Zhou H, Shi X, Ran R, Tian C, Zhou F. An Evidential-enhanced Tri-Branch Consistency "
    "Learning Method for Semi-supervised Medical Image Segmentation. arXiv:2404.07032, 2024.",
    "dcl": "Zhou Y, Cai S, Cai C, Lin L, Chen Z. Dual-confidence-guided feature learning for semi-supervised "
    "medical image segmentation. ISMRM 2024, abstract 0657. doi:10.58530/2024/0657.",
    "mean-teacher": "Tarvainen A, Valpola H. Mean teachers are better role models: weight-averaged "
    "consistency targets improve semi-supervised deep learning results. NeurIPS 30, 2017.",
    "ua-mt": "Yu L, Wang S, Li X, Fu CW, Heng PA. Uncertainty-aware self-ensembling model for "
    "semi-supervised 3D left atrium segmentation. MICCAI 2019: 605-613.",
    "cps": "Chen X, Yuan Y, Zeng G, Wang J. Semi-supervised semantic segmentation with cross pseudo "
    "supervision. CVPR 2021: 2613-2622.",
    "ict": "Verma V, Kawaguchi K, Lamb A, et al. Interpolation consistency training for semi-supervised "
    "learning. Neural Networks 145: 90-106, 2022.",
    "urpc": "Luo X, Wang G, Liao W, et al. Semi-supervised medical image segmentation via uncertainty "
    "rectified pyramid consistency. Medical Image Analysis 80: 102517, 2022.",
    "mc-net-plus": "Wu Y, Ge Z, Zhang D, et al. Mutual consistency learning for semi-supervised medical "
    "image segmentation. Medical Image Analysis 81: 102530, 2022.",
    "cross-teaching": "Luo X, Hu M, Song T, et al. Semi-supervised medical image segmentation via cross "
    "teaching between CNN and transformer. MIDL 2022: 820-833.",
}
