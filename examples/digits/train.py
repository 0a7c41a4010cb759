"""Trains a small network on handwritten digits (Alpaydin and Kaynak's data set, as shipped with scikit-learn)."""

import argparse
import json
import os
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier


def train(config: dict[str, float], seed: int) -> dict[str, float]:
    images, labels = load_digits(return_X_y=True)
    x_train, x_val, y_train, y_val = train_test_split(
        images / 16, labels, test_size=0.3, stratify=labels, random_state=seed
    )
    model = MLPClassifier(
        hidden_layer_sizes=(config["width"],),
        learning_rate_init=config["learning_rate"],
        alpha=config["weight_decay"],
        batch_size=config["batch_size"],
        random_state=np.random.RandomState(seed),
    )
    for epoch in range(1, int(config["epochs"]) + 1):
        model.partial_fit(x_train, y_train, classes=range(10))
        print(f"epoch {epoch}: train_loss {model.loss_:.4f}")
    return {"val_loss": log_loss(y_val, model.predict_proba(x_val)), "accuracy": model.score(x_val, y_val)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    results = train(json.loads(Path("config.json").read_text()), parser.parse_args().seed)
    Path(os.environ.get("LABHAND_OUT", "."), "results.json").write_text(json.dumps(results))
    print(results)
