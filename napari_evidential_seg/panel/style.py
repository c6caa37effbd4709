"""The panel's few additions to napari's style sheet. Tints are translucent, so they suit both themes."""

STYLE = """
QLabel[role="heading"] { font-weight: bold; }
QLabel[role="warning"] { background: rgba(230, 159, 0, 50); border-radius: 3px; padding: 4px; }
QLabel#next { background: rgba(60, 140, 240, 55); border-radius: 4px; padding: 6px; }
QPushButton { padding: 4px 6px; }
QPushButton[primary="true"]:enabled { background: #1f6fd0; color: white; font-weight: bold; }
QPushButton[primary="true"]:enabled:hover { background: #3582e0; }
QPushButton:checked { background: rgba(60, 140, 240, 130); }
QTabBar::tab { padding: 4px 5px; min-width: 0; }
QTabWidget::pane { border: none; }
QListWidget, QTableView { background: rgba(128, 128, 128, 30); border: none; }
QListWidget::item { padding: 2px; }
QListWidget::item:selected, QTableView::item:selected { background: rgba(60, 140, 240, 130); }
QHeaderView::section { padding: 2px 4px; }
QPlainTextEdit { border: none; border-radius: 4px; background: rgba(0, 158, 115, 55); }
QPlainTextEdit[level="warning"] { background: rgba(230, 159, 0, 60); }
QPlainTextEdit[level="error"] { background: rgba(230, 60, 50, 70); }
"""
