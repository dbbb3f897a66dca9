from concurrent.futures import ThreadPoolExecutor

import pytest

from downloads.cache import fetch_once
from downloads.spacy_models import spacy_model_folder
from schemas.errors import UfetError


def pipeline(folder):
    folder.mkdir(parents=True)
    (folder / "config.cfg").touch()
    (folder / "meta.json").touch()
    return str(folder.resolve())


def test_a_folder_then_a_package_then_the_cache(tmp_path, monkeypatch):
    name = "en_core_web_lg"
    monkeypatch.setenv("UFET_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("sys.path", [str(tmp_path / "site")])
    cached = pipeline(tmp_path / f"cache/spacy/{name}-3.8.0")
    assert spacy_model_folder(name) == cached

    installed = pipeline(tmp_path / f"packages/{name}/{name}-3.8.0")
    (tmp_path / f"packages/{name}/__init__.py").touch()
    monkeypatch.setattr("sys.path", [str(tmp_path / "packages")])
    assert spacy_model_folder(name) == installed

    own = pipeline(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert spacy_model_folder(name) == own


def test_what_is_no_pipeline_is_named(tmp_path):
    with pytest.raises(UfetError, match="not a spaCy pipeline"):
        spacy_model_folder(str(tmp_path))
    for name in ("json", "en_unheard_of", "no/such.folder"):
        with pytest.raises(UfetError, match="no such folder or installed spaCy pipeline"):
            spacy_model_folder(name)


def test_a_failed_fetch_leaves_nothing_and_says_what_to_do(tmp_path):
    def download(work):
        (work / "half").touch()
        raise ConnectionError("connection reset")

    with pytest.raises(UfetError, match=r"connection reset.*UFET_CACHE.*install it"):
        fetch_once("a model", tmp_path / "model", download, "install it")
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


def test_many_askers_fetch_once(tmp_path):
    downloads = []

    def download(work):
        downloads.append(pipeline(work / "model"))
        return work / "model"

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: fetch_once("a model", tmp_path / "model", download, ""), range(4)))
    assert len(downloads) == 1 and (tmp_path / "model/config.cfg").exists()
