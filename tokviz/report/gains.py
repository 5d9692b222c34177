"""What each new token buys, as a table."""

from tokviz.engine.training.gains import Gains
from tokviz.report.tables import csv_text


def gains_csv(gains: Gains) -> str:
    rows = [
        (each.id, each.token, each.uses, each.gain, " ".join(each.damaged), " ".join(each.changed))
        for each in gains.tokens
    ]
    return csv_text([("id", "token", "uses", "gain", "damaged", "changed"), *rows])
