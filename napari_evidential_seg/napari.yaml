name: napari-evidential-seg
display_name: Evidential Seg
categories: [Annotation, Segmentation]
contributions:
  commands:
    - id: napari-evidential-seg.panel
      title: Annotate, train and review
      python_name: napari_evidential_seg.panel:Panel
    - id: napari-evidential-seg.read
      title: Open a project, a folder of scans, a scan or a .seg.nrrd file
      python_name: napari_evidential_seg.reader:get_reader
    - id: napari-evidential-seg.sample
      title: Open a project of generated scans
      python_name: napari_evidential_seg.sample:open_synthetic
    - id: napari-evidential-seg.hippocampus
      title: Download real scans and open a project of them
      python_name: napari_evidential_seg.sample:open_hippocampus
  widgets:
    - command: napari-evidential-seg.panel
      display_name: Evidential Seg
  readers:
    - command: napari-evidential-seg.read
      filename_patterns: ["*.seg.nrrd", "*.nii", "*.nii.gz", "*.nrrd", "*.nhdr", "*.mha", "*.mhd"]
      accepts_directories: true
  sample_data:
    - command: napari-evidential-seg.sample
      key: cohort
      display_name: Generated cohort
    - command: napari-evidential-seg.hippocampus
      key: hippocampus
      display_name: Hippocampus MRI (downloads about 30 MB, CC BY-SA 4.0)
