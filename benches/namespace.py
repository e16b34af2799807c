"""The product among mocks of the engines' own hosts, inside tests/namespace/enter."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from routes import PYTHON, ROOT, Inputs, Product

NAMESPACE = ROOT / "tests/namespace"


def set_moods(product: Product, moods: Mapping[str, object]) -> None:
    """By a rename, since a test query may come at any time."""
    draft = product.inputs.scratch / "draft.json"
    draft.write_text(json.dumps(moods))
    draft.replace(draft.with_name("moods.json"))


@contextmanager
def among_mock_engines(binary: str, mirror: str, moods: Mapping[str, object]) -> Iterator[Product]:
    """Nothing is installed yet."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        product = Product(Inputs(Path(binary).resolve(), Path(mirror).resolve(), scratch / "unused", scratch))
        product.environment["SSL_CERT_FILE"] = str(scratch / "ca.pem")
        set_moods(product, moods)
        pipe = subprocess.PIPE
        with subprocess.Popen([PYTHON, NAMESPACE / "engines.py", scratch], stdin=pipe, stdout=pipe) as engines:
            assert engines.stdout
            engines.stdout.readline()
            try:
                yield product
            finally:
                product.stop()
