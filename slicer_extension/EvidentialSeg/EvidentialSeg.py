"""What Slicer loads. The work is done in EvidentialSegLib."""

from typing import Any

import slicer
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

from EvidentialSegLib.panel.gate import Gate

HELP = """
Annotate a few scans, train a model in minutes, and correct it where it is unsure.
<ol>
<li><b>Cases</b>: open a folder of scans or a project, or add volumes from the scene.</li>
<li><b>Annotate</b> with the Segment Editor. What you leave unpainted is unknown until you mark the slice
finished or the case complete. Edits are saved within seconds.</li>
<li><b>Train</b>. The first time, press <i>Build engine</i>. Training goes on if you close Slicer.</li>
<li><b>Review</b> the worst predictions first: accept, correct or skip, then train again.</li>
<li><b>Quality</b>: see how each run did, and set patients aside for a fair score.</li>
<li><b>Export</b> the masks or the model.</li>
</ol>
The same project opens in napari and with the <code>evseg</code> command. For research use.
"""


class EvidentialSeg(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "Evidential Seg"
        parent.categories = ["Segmentation"]
        parent.dependencies = ["Colors", "SegmentEditor", "Segmentations", "Volumes"]
        parent.contributors = ["The Evidential Seg contributors"]
        parent.helpText = HELP
        parent.acknowledgementText = (
            "The default method is ETC-Net: evidential tri-branch consistency learning."
        )


class EvidentialSegWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        super().setup()
        self.gate = Gate(self.layout)

    def enter(self) -> None:
        if self.gate.panel:
            self.gate.panel.enter()

    def exit(self) -> None:
        if self.gate.panel:
            self.gate.panel.exit()

    def cleanup(self) -> None:
        panel, self.gate.panel = self.gate.panel, None
        if panel:
            panel.close()


class EvidentialSegTest(ScriptedLoadableModuleTest):
    def test_the_loop(self) -> None:
        slicer.util.selectModule("EvidentialSeg")
        gate = slicer.util.getModuleWidget("EvidentialSeg").gate
        gate.install()
        self.assertIsNotNone(gate.panel, "The module's dependencies are not installed.")
        from EvidentialSegLib.selftest import run

        run(gate.panel, self.delayDisplay)
