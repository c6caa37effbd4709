"""A local server that stands for the Decathlon's, with an archive of generated scans laid out like theirs."""

import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


def decathlon_archive(cohort):
    """Of the four scans of `cohort` that have masks. Returns its bytes."""
    contents = io.BytesIO()
    pairs = ((cohort.images, cohort.labels), (cohort.test_images, cohort.test_truth))
    cases = [(images / mask.name, mask) for images, masks in pairs for mask in sorted(masks.iterdir())]
    with tarfile.open(fileobj=contents, mode="w") as archive:
        for number, files in reversed(list(enumerate(cases, 1))):
            for kind, file in zip(("imagesTr", "labelsTr"), files, strict=True):
                archive.add(file, f"Task04_Hippocampus/{kind}/hippocampus_{number:03}.nii.gz")
                archive.addfile(
                    tarfile.TarInfo(f"Task04_Hippocampus/{kind}/._hippocampus_{number:03}.nii.gz")
                )
        archive.add(cases[0][0], "Task04_Hippocampus/imagesTs/hippocampus_000.nii.gz")
    return contents.getvalue()


class SampleServer(HTTPServer):
    """`fault` is None, "missing", "cut", "changed" or "silent"."""

    def __init__(self, archive):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.archive, self.fault, self.requests = archive, None, 0
        self.address = f"http://127.0.0.1:{self.server_port}/Task04_Hippocampus.tar"
        self.checksum = f"md5:{hashlib.md5(archive).hexdigest()}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        archive, fault = self.server.archive, self.server.fault
        if fault == "missing":
            self.send_error(404)
        elif fault != "silent":
            self.send_response(200)
            self.send_header("Content-Length", len(archive))
            self.end_headers()
            self.wfile.write({"cut": archive[:999], "changed": archive[::-1]}.get(fault, archive))

    def log_message(self, *arguments):
        pass
