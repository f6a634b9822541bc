import os
import threading
from pathlib import Path

import pytest

from judge.core.errors import InputError
from judge.formats import files
from judge.formats.files import display_path, read_text, text_lines, write_text


def saved(folder, data):
    path = folder / "file.txt"
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_every_unicode_encoding_and_line_end_reads_the_same(tmp_path, encoding, line_end):
    text = "id,message\na,Où est mon colis? 📦\nb,注文\n"
    assert read_text(saved(tmp_path, text.replace("\n", line_end).encode(encoding))) == text


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        *[("cp1252", text) for text in ("café", "Søren García", "¿Dónde está?", "19,90 €", "it’s “fine”")],
        ("cp1250", "Gdzie jest moja przesyłka? Dziękuję"),
        ("cp1250", "Kde je moje zboží, děkuji"),
        ("cp1252", "Dov'è il mio ordine? Il pacco è danneggiato. Perché la spedizione costa così tanto?"),
        ("cp1254", "Siparişim nerede? Geçen hafta aldığım ürün gelmedi."),
        ("cp1257", "Kur mano užsakymas? Ačiū, prekė"),
        ("cp1251", "Где мой заказ?"),
        ("cp1253", "Πού είναι η παραγγελία μου;"),
        ("cp1255", "איפה ההזמנה שלי"),
        ("cp1256", "أين طلبي من فضلك"),
        ("cp932", "注文はどこですか。先週注文しましたが、まだ届いていません。"),
        ("gbk", "我的订单在哪里"),
        ("cp949", "제 주문은 어디에 있나요? 지난주에 신발을 주문했는데 아직 도착하지 않았습니다. 확인해 주세요."),
        ("mac_roman", "Größe für das Café"),
    ],
)
@pytest.mark.parametrize("english_rows", [0, 3000])
def test_a_code_page_is_told_from_one_short_message(tmp_path, encoding, message, english_rows):
    text = "id,message\n" + "b,Where is my order?\n" * english_rows + f"a,{message}\n"
    assert read_text(saved(tmp_path, text.encode(encoding))) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "cp932"])
def test_a_character_may_lie_across_any_cut_in_the_sample(tmp_path, encoding):
    for padding in (*range(115, 135), *range(240, 260)):
        text = "x" * padding + "注文はどこですか。先週注文しましたが、まだ届いていません。\n" * 3
        assert read_text(saved(tmp_path, text.encode(encoding))) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_a_long_file_still_decides_its_encoding(tmp_path, encoding):
    text = "plain line\n" * 200_000 + "café\n"
    assert read_text(saved(tmp_path, text.encode(encoding))) == text


@pytest.mark.parametrize(
    "data",
    [
        f"a\n{'café ' * 500}\n".encode() + "thé\n".encode("cp1252"),
        "a\ncafé\n注文".encode()[:-1],
        "a\nb\ncd".encode("utf-16")[:-1],
    ],
)
def test_a_mixed_or_cut_encoding_is_refused_at_its_line(tmp_path, data):
    with pytest.raises(InputError, match=r"file\.txt:3: .*UTF-8"):
        read_text(saved(tmp_path, data))


def test_plain_text_with_colour_codes_is_text(tmp_path):
    assert read_text(saved(tmp_path, b"a \x1b[31m red\n")) == "a \x1b[31m red\n"


def test_lines_end_only_at_real_line_ends(tmp_path):
    path = saved(tmp_path, "a\u2028b\x85c\x0c\r\n\r\nlast".encode())
    assert list(text_lines(path)) == [(1, "a\u2028b\x85c\x0c"), (2, ""), (3, "last")]


def test_what_is_no_text_file_is_refused_with_a_remedy(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_text(tmp_path / "missing")
    with pytest.raises(InputError, match="folder"):
        read_text(tmp_path)
    with pytest.raises(InputError, match="not a text file"):
        read_text(saved(tmp_path, bytes(range(256)) * 4))


def test_a_file_over_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 2**20)
    with pytest.raises(InputError, match="larger than 1 MB"):
        read_text(saved(tmp_path, b"a" * (2**20 + 1)))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_like_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=(tmp_path / "pipe").write_bytes, args=("café".encode("utf-16"),))
    writer.start()
    assert read_text(tmp_path / "pipe") == "café"
    writer.join()


def test_a_path_is_shown_from_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert display_path(tmp_path / "a" / "b.csv") == str(Path("a/b.csv"))
    assert display_path(tmp_path.parent / "b.csv") == str(tmp_path.parent / "b.csv")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    path = tmp_path / "new" / "report.txt"
    write_text(path, "café\n")

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "replace", full_disk)
    with pytest.raises(OSError, match=r"report\.txt"):
        write_text(path, "other")
    assert (path.read_bytes(), list(path.parent.iterdir())) == ("café\n".encode(), [path])
