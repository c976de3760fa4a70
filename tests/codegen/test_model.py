import json

import pytest

from hifrelay.base.errors import InputError
from hifrelay.codegen.model import SHIPPED_MODEL, load_model, save_model


def edited(tmp_path, edit):
    content = json.loads(SHIPPED_MODEL.read_text())
    edit(content)
    path = tmp_path / "edited.json"
    path.write_text(json.dumps(content))
    return path


def test_saving_and_loading_change_nothing(tmp_path):
    save_model(load_model(), tmp_path / "copy.json")
    assert load_model(tmp_path / "copy.json") == load_model()


def test_the_hash_follows_decisions_but_not_provenance():
    model = load_model()
    assert model.replace(provenance={"note": "mine"}).hash == model.hash
    assert model.replace(classes=model.classes[::-1]).hash != model.hash


def test_a_copy_that_does_not_fit_is_refused_in_one_line():
    with pytest.raises(InputError, match=r"^the model: classifier\.[^\n]*$"):
        load_model().replace(classes=("normal",))


def test_a_hand_edit_is_refused_until_the_hash_is_removed(tmp_path):
    def rename(content):
        content["classes"][1] = "earth fault"

    with pytest.raises(InputError, match=r"edited\.json: hash"):
        load_model(edited(tmp_path, rename))
    owned = edited(tmp_path, lambda content: (rename(content), content.pop("hash")))
    assert load_model(owned).classes[1] == "earth fault"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda content: content.update(version=2), "version: 2 is newer"),
        (lambda content: content.update(format="other"), "not a model file"),
        (lambda content: content.update(feature_set="mine"), "feature_set: no feature set 'mine'"),
        (lambda content: content["features"][0].update(name="mine"), "'mine' is not in this feature set"),
        (lambda content: content["classes"].pop(), "classes|votes"),
        (lambda content: content["front_end"].update(rate_hz=0), "front_end.rate_hz"),
    ],
)
def test_a_damaged_model_names_the_field(tmp_path, edit, message):
    with pytest.raises(InputError, match=message):
        load_model(edited(tmp_path, edit))


@pytest.mark.parametrize("content", [b"", b"\x80\x04\x95", b"[]", b"[" * 100_000])
def test_another_kind_of_file_is_refused(tmp_path, content):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(InputError, match="not a model file"):
        load_model(tmp_path / "model.json")
