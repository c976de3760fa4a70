"""The 8-bit network's C against float arithmetic, and against an integer model written from its header."""

import numpy as np
import pytest
from pydantic import ValidationError
from scipy.signal import correlate
from scipy.special import expit, softmax

from hifrelay.base.errors import InputError
from hifrelay.codegen.classifiers import MISSING, VOTE_ONE
from hifrelay.codegen.classifiers.network import Network, Pooling
from hifrelay.codegen.features import Feature
from hifrelay.codegen.model import Model, load_model, save_model
from hifrelay.host.relay import Relay
from hifrelay.train.networks.quantising import FloatLayer, FloatNetwork, quantise


def model_of(network):
    return Model(
        front_end=None,
        feature_set="table",
        features=[Feature(name=f"x{k} */") for k in range(np.prod(network.shape))],
        classes=[f"c{k}" for k in range(network.shapes[-1][2])],
        classifier=network,
    )


def layer(random, shape, activation, padding=(0, 0)):
    weights = random.normal(size=shape) * 1.5 / np.sqrt(np.prod(shape[1:]))
    return FloatLayer(weights, random.normal(size=shape[0]) / 3, activation, padding)


@pytest.fixture(scope="module")
def perceptron():
    random = np.random.default_rng(1)
    centres, spreads = np.array([0.4, 1e9, -500, 3, 7]), np.array([2, 1e8, 40, 1e4, 1])
    rows = np.rint(centres + spreads * random.normal(size=(500, 5)) * [1, 1, 1, 1, 0]).astype(np.int32)
    layers = layer(random, (6, 5), "sigmoid"), layer(random, (3, 6), "logits")
    network = FloatNetwork(centres, spreads, layers)
    return network, rows, Relay(model_of(quantise(network, rows)))


@pytest.fixture(scope="module")
def convolutional():
    random = np.random.default_rng(2)
    rows = np.rint(300 + 100 * random.normal(size=(200, 5 * 7 * 2))).astype(np.int32)
    layers = (
        layer(random, (4, 3, 3, 2), "relu", (1, 1)),
        Pooling(size=(2, 3)),
        layer(random, (5, 2, 3, 4), "relu", (0, 1)),
        layer(random, (4, 10), "logits"),
    )
    network = FloatNetwork([290, 310], [100, 120], layers, (5, 7))
    return network, rows, Relay(model_of(quantise(network, rows)))


def test_float_perceptron_is_the_textbook_one(perceptron):
    network, rows, _ = perceptron
    hidden, last = network.layers
    middle = expit((rows - network.centres) / network.spreads @ hidden.weights.T + hidden.biases)
    assert network.logits(rows) == pytest.approx(middle @ last.weights.T + last.biases)


@pytest.mark.parametrize("name", ["perceptron", "convolutional"])
def test_votes_follow_the_float_network(name, request):
    network, rows, relay = request.getfixturevalue(name)
    votes, fired = relay.classify(rows)
    expected = softmax(network.logits(rows), axis=1)
    assert expected.std(axis=0).max() > 0.05
    assert np.quantile(np.abs(votes / VOTE_ONE - expected), 0.99) < 0.02  # the rarest values saturate
    assert np.abs(votes / VOTE_ONE - expected).mean() < 0.004
    assert (fired[:, 0] == votes.argmax(axis=1)).all()


def integer_logits(network, row):
    def scaled(value, by):
        return (2 * value * by.multiplier + 2**by.shift) // 2 ** (by.shift + 1)

    image = row.astype(np.int64).reshape(network.shape)
    planes = [
        np.clip(scaled(image[..., k] - by.centre, by), -127, 127) for k, by in enumerate(network.inputs)
    ]
    values = np.dstack(planes)
    for each, shape in network.stages:
        if each.form == "pooling":
            (height, width, _), (down, across) = each.output(shape), each.size
            values = values[: height * down, : width * across].reshape(height, down, width, across, -1)
            values = values.max(axis=(1, 3))
            continue
        sides = [(side, side) for side in (*each.padding, 0)]
        padded = np.pad(values, sides, constant_values=each.padding_value)
        kernels = (np.reshape(unit.weights, (*each.window(shape), -1)) for unit in each.units)
        sums = (correlate(padded, kernel, "valid", "direct") for kernel in kernels)
        values = np.dstack([scaled(s + unit.bias, unit) for s, unit in zip(sums, each.units, strict=True)])
        if each.activation == "relu":
            values = np.clip(values, 0, 255) - 128
    return values.ravel()


def test_layers_match_an_integer_model_on_any_input(convolutional):
    _, rows, relay = convolutional
    extremes = np.random.default_rng(3).choice([MISSING + 1, 2**31 - 1, 0], (20, rows.shape[1]))
    rows = np.concatenate([rows[:40], extremes])
    logits = np.array([integer_logits(relay.model.classifier, row) for row in rows])
    expected = softmax(logits * np.log(2) / 256, axis=1)
    assert np.abs(relay.classify(rows)[0] / VOTE_ONE - expected).max() < 2e-4


def test_a_missing_feature_counts_as_the_centre(perceptron):
    _, rows, relay = perceptron
    missing, centred = rows.copy(), rows.copy()
    missing[:, 1], centred[:, 1] = MISSING, 10**9
    assert (relay.classify(missing)[0] == relay.classify(centred)[0]).all()
    assert (relay.classify(missing)[0] != relay.classify(rows)[0]).any()


def test_the_model_file_holds_the_network(convolutional, tmp_path):
    model = convolutional[2].model
    save_model(model, tmp_path / "model.json")
    assert load_model(tmp_path / "model.json").classifier == model.classifier


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda n: n["layers"][0]["units"][1]["weights"].pop(), "layers.0: each unit needs 18 weights"),
        (lambda n: n["layers"][1].update(size=[6, 1]), "layers.1: is larger than its input"),
        (lambda n: n["layers"].pop(), "layers.2: the last layer gives logits"),
        (lambda n: n["inputs"].pop(), "one for each of 2 channels"),
        (lambda n: n["layers"][0]["units"][0].update(shift=64), "less than or equal to 62"),
    ],
)
def test_a_damaged_network_is_refused(convolutional, damage, message):
    content = convolutional[2].model.classifier.model_dump(mode="json")
    damage(content)
    with pytest.raises(ValidationError, match=message):
        Network.model_validate(content)


def test_a_network_must_suit_the_model(convolutional):
    network = convolutional[2].model.classifier
    with pytest.raises(InputError, match="takes 70 features"):
        network.check(71, 4)
    with pytest.raises(InputError, match="4 outputs for 5 classes"):
        network.check(70, 5)
