"""`python -m evidential_seg` is `evseg`."""

from evidential_seg.cli import main

main()
