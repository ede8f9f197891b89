"""Train the example's network on scikit-learn's digits, and write it next to this file with its samples.

usage: train.py    (needs tensorflow and scikit-learn)
"""

from pathlib import Path

import numpy as np
import tensorflow as tf
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

FOLDER = Path(__file__).resolve().parent
SEED = 0
EPOCHS = 25
CALIBRATION_SAMPLES = 128


def network() -> tf.keras.Model:
    layers = tf.keras.layers
    return tf.keras.Sequential(
        [
            layers.Input((8, 8, 1), name="image"),
            layers.Conv2D(32, 3, padding="same", activation="relu"),
            layers.Conv2D(32, 3, padding="same", activation="relu"),
            layers.MaxPooling2D(),
            layers.Conv2D(64, 3, padding="same", activation="relu"),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dropout(0.3),
            layers.Dense(10, activation="softmax"),
        ]
    )


def to_tflite(model: tf.keras.Model) -> bytes:
    """The model for one image at a time, with its weights frozen."""
    function = tf.function(lambda image: model(image, training=False))
    traced = function.get_concrete_function(tf.TensorSpec((1, 8, 8, 1), name="image"))
    return bytes(tf.lite.TFLiteConverter.from_concrete_functions([traced]).convert())


def main() -> None:
    tf.keras.utils.set_random_seed(SEED)
    tf.config.experimental.enable_op_determinism()
    digits = load_digits()
    images = (digits.images[..., np.newaxis] / 16).astype(np.float32)
    train_x, test_x, train_y, test_y = train_test_split(
        images, digits.target, test_size=0.2, random_state=SEED, stratify=digits.target
    )
    model = network()
    model.compile(optimizer="adam", loss="sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(train_x, train_y, epochs=EPOCHS, batch_size=32, verbose=0)
    print(f"held-out accuracy: {model.evaluate(test_x, test_y, verbose=0)[1]:.2%}")

    (FOLDER / "digits.tflite").write_bytes(to_tflite(model))
    np.save(FOLDER / "calibration.npy", train_x[:CALIBRATION_SAMPLES])
    np.save(FOLDER / "test_images.npy", test_x)
    np.save(FOLDER / "image.npy", test_x[:1])
    np.save(FOLDER / "test_labels.npy", test_y.astype(np.uint8))


if __name__ == "__main__":
    main()
