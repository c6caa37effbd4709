"""The release number, which a front end and its engine must share."""

VERSION = "0.1.0"
