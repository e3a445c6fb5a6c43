"""Writes pipelines/examples/golden.json anew. Run it after a change that is meant to alter a picture."""

import json

from pipelines.examples import golden

if __name__ == "__main__":
    digests = {source.name: golden.digests(source) for source in golden.sources()}
    golden.FILE.write_text(json.dumps(digests, indent=2) + "\n", encoding="ascii", newline="\n")
