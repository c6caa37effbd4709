"""The annotate, train and review loop that both panels drive. A panel only draws and forwards.

    session = Session()
    session.messages.posted.connect(show_message)   # connect once: the parts outlive any project
    session.scans.opened.connect(show_scan)
    timer.timeout.connect(session.poll)             # every 50 ms or so
    session.open_folder(path)
    ...
    session.close()                                 # saves what is unsaved; training goes on

| part | module | job |
|---|---|---|
| `session` | `session` | opening, creating and adding to a project; export; `poll` |
| `.messages` | `messages` | errors with their remedy, remarks, and long work in progress |
| `.cases` | `case_list` | one row for each case |
| `.classes` | `class_list` | the classes |
| `.scans` | `scans` | the open case and its channels |
| `.editor` | `editor`, `canvas` | its annotation: what is known, autosave, revisions |
| `.training` | `monitor`, `watch` | the live job, whoever started it: plan, progress, curves |
| `.prediction` | `prediction`, `layers` | the open case's predicted layers and doubtful spots |
| `.adviser` | `adviser` | the cases and slices to annotate or review next, and why |
| `.review` | `review` | the queue, and Accept, Correct, Skip |
| `.quality` | `quality`, `tables` | the trend, validation, runs, comparisons and regions |
| `.applier` | `applier` | a saved model on any image, with or without a project |
| `next_step(session)` | `guide` | what the user should do now |

Rules that hold everywhere:

- Call everything from one thread. Signals fire on it, inside a call or inside `poll`.
- Verbs return at once, and slow work is done on other threads. `session.settle()` waits for it.
- Verbs raise no `UserError` or `OSError`: they post it as a message and return None.
- Arrays are (i, j, k) on the file's grid, and so are axis numbers and voxel indices. Each viewer does its
  own turning, for which `volumes.orientation.Orientation` serves.
"""

from evidential_seg.workbench.session.guide import next_step
from evidential_seg.workbench.session.session import Session

__all__ = ["Session", "next_step"]
