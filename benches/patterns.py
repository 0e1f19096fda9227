"""Drain3's side of the benchmark `patterns`: its group for each line of a file, and its time, as JSON."""

import json
import sys
import time
from pathlib import Path

from drain3 import TemplateMiner
from drain3.masking import MaskingInstruction
from drain3.template_miner_config import TemplateMinerConfig

# Addresses and numbers. Drain3 is more accurate with them, and faster without.
MASKS = [r"(\d{1,3}\.){3}\d{1,3}(:\d+)?", r"(?<![A-Za-z0-9])(0x[0-9a-fA-F]+|[-+]?\d+)(?![A-Za-z0-9])"]


def main() -> None:
    path, masking = Path(sys.argv[1]), sys.argv[2] == "masked"
    config = TemplateMinerConfig()
    config.masking_instructions = [MaskingInstruction(mask, "*") for mask in MASKS if masking]
    miner = TemplateMiner(config=config)
    lines = path.read_text(encoding="utf-8").splitlines()
    start = time.perf_counter()
    groups = [miner.add_log_message(line)["cluster_id"] for line in lines]
    print(json.dumps({"millis": (time.perf_counter() - start) * 1000, "answer": groups}))


if __name__ == "__main__":
    main()
