import math
from pathlib import Path

import pytest

from facerec_train import crops
from facerec_train.embedder import age_model, age_table
from facerec_train.embedder.foreign import ForeignNetwork, Preprocessing
from facerec_train.errors import InputError

ADA, ZOE = Path("ada/1.jpg"), Path("zoë, b/2.jpg")


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "ages.csv").write_bytes(text.encode(encoding))
    names = [ADA, ZOE, Path("bo/1.jpg")]
    return age_table.read(tmp_path / "ages.csv", tmp_path / "people", names)


@pytest.mark.parametrize(
    "text",
    [
        'ada/1.jpg,36\n"zoë, b/2.jpg",7.5',
        '\ufeffPHOTO, AGE\r\nada/1.jpg, 36\r\n"zoë, b/2.jpg", 7.5\r\n',
        "Ages, by photo;;\n;;\nid;Age (years);file\n1;36;ada/1.jpg\n;;\n\n2;7,5;zoë, b/2.jpg",
        "file\tage\nADA\\1.JPG\t36.0\nzoe\u0308, b/2.jpg\t7.5\nbo/1.jpg\tN/A",
        "file|age\n/data/people/ada/1.jpg|36\nfile|age\n2.jpg|7.5\n./bo/1.jpg",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text) == {ADA: 36, ZOE: 7.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no row has a photo"),
        ("file,age\nada/1.jpg,1990", 'line 2: "1990" is not an age'),
        ("file,age\nada/1.jpg,7,5", "line 2: more cells than headings"),
        ("ada/1.jpg,3,36", "which column"),
        ("ada/1.jpg,36\nada/1.jpg,37", "line 2: a second age"),
        ("ada/1.jpg,36\nada/9.jpg,37", 'line 2: "ada/9.jpg" is not a photo'),
        ("file,age\nada/1.jpg,", "no row has an age"),
        ("1.jpg,36", "fits several photos"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_another_encoding_is_named(tmp_path):
    with pytest.raises(InputError, match="UTF-8"):
        read(tmp_path, "zoë/2.jpg,7", "cp1252")


def test_a_model_sees_the_channels_and_scale_that_it_is_told(tmp_path, people, linear_network):
    faces = crops.load(people, tmp_path / "cache", aligned=True)
    first_channel = linear_network([[1, 0, 0]], [0], batch=1)
    model = ForeignNetwork(first_channel, Preprocessing(mean=(10,), scale=(4,), bgr=True))
    blue = faces.pixels[:, 2].mean((1, 2))
    assert age_model.label(faces, model, tmp_path) == pytest.approx((blue - 10) / 4, abs=1e-2)


@pytest.mark.parametrize("last", ["Identity", "Softmax"])
def test_a_class_for_each_year_gives_the_expected_age(tmp_path, people, linear_network, last):
    logits = [{20: math.log(3), 60: 0}.get(year, -50) for year in range(101)]
    model = ForeignNetwork(linear_network([[0] * 3] * 101, logits, last), Preprocessing())
    ages = age_model.label(crops.load(people, tmp_path / "cache", aligned=True), model, tmp_path)
    assert ages == pytest.approx([30] * 9)


def test_age_brackets_are_refused(tmp_path, people, linear_network):
    model = ForeignNetwork(linear_network([[0] * 3] * 8, [0] * 8), Preprocessing())
    with pytest.raises(InputError, match="gives 8 values"):
        age_model.label(crops.load(people, tmp_path / "cache", aligned=True), model, tmp_path)
