"""Files that PLINK 2, PyArrow, Polars and DuckDB write with each of their options are read call for call."""

import subprocess
import uuid
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from packed import read_bed


def simulate(variants, samples, seed=1):
    """Rare, common and near-fixed variants, some mostly missing, and many in LD with the last or its mirror image."""
    rng = np.random.default_rng(seed)
    frequencies = rng.choice([0.002, 0.03, 0.15, 0.5, 0.85, 0.99], (variants, 1))
    calls = rng.binomial(2, frequencies, (variants, samples))
    for at in np.flatnonzero(rng.random(variants) < 0.4):
        copied = calls[at - 1] if rng.random() < 0.5 else 2 - calls[at - 1]
        calls[at] = np.where(rng.random(samples) < 0.02, calls[at], copied)
    calls[rng.random(calls.shape) < rng.choice([0, 0, 0.01, 0.01, 0.01, 0.6, 0.99], (variants, 1))] = 3
    return calls


@pytest.fixture
def imported(epistream, tmp_path):
    def run(*arguments):
        epistream("import", *arguments, "--out", tmp_path / "imported.bed")
        return read_bed(tmp_path / "imported.bed")

    return run


def plink2(folder, options):
    subprocess.run(
        ["plink2", *options.split(), "--memory", "1000", "--threads", "1"], cwd=folder, check=True, capture_output=True
    )


def write_vcf(path, key, cells, alt="T"):
    head = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
    lines = ["##fileformat=VCFv4.2", "##contig=<ID=1>", f'##FORMAT=<ID={key},Number=1,Type=String,Description="">']
    lines.append("\t".join(head + [f"s{sample}" for sample in range(cells.shape[1])]))
    lines += [
        "\t".join(["1", str(at + 1), f"rs{at}", "A", alt, ".", ".", ".", key, *row]) for at, row in enumerate(cells)
    ]
    path.write_text("\n".join(lines) + "\n")


@pytest.mark.parametrize(
    ("variants", "samples"), [(200, 3), (200, 255), (200, 256), (200, 2001), (30, 65_536), (66_000, 9)]
)
def test_every_kind_of_pgen_record(imported, tmp_path, variants, samples):
    calls = simulate(variants, samples)
    write_vcf(tmp_path / "a.vcf", "GT", np.array(["0|0", "1|0", "1/1", "./."])[calls])
    plink2(tmp_path, "--vcf a.vcf --make-pgen vzs --out a")
    assert np.array_equal(imported(tmp_path / "a.pgen")[0], calls)


@pytest.mark.parametrize(
    ("export", "name"), [("--make-pgen", "b.pgen"), ("--export bcf", "b.bcf"), ("--export vcf bgz", "b.vcf.gz")]
)
def test_alternate_alleles_are_pooled(imported, tmp_path, export, name):
    calls = simulate(100, 333)
    spellings = np.array([["0/0", "0/1", "1/1", "./."], ["0/0", "0/3", "2/1", "./."]])
    write_vcf(tmp_path / "a.vcf", "GT", spellings[np.random.default_rng(2).integers(0, 2, calls.shape), calls], "T,C,G")
    plink2(tmp_path, f"--vcf a.vcf {export} --out b")
    assert np.array_equal(imported(tmp_path / name)[0], calls)
    plink2(tmp_path, "--bfile imported --make-pgen --out c")


@pytest.mark.parametrize(
    "export",
    [
        "bgen-1.1",
        "bgen-1.2 bits=3",
        "bgen-1.2 bits=8",
        "bgen-1.3 bits=11",
        "bgen-1.2 bits=16",
    ],
)
def test_dosages_become_the_hard_calls_of_plink2(imported, tmp_path, export):
    dosages = np.random.default_rng(3).integers(0, 2001, (60, 501)) / 1000
    write_vcf(tmp_path / "a.vcf", "DS", np.where(dosages == 0.5, ".", dosages.astype(str)))
    plink2(tmp_path, "--vcf a.vcf dosage=DS --make-bed --out a")
    assert np.array_equal(
        imported(tmp_path / "a.vcf", "--hard-call-threshold", 0.1)[0], read_bed(tmp_path / "a.bed")[0]
    )
    plink2(tmp_path, f"--vcf a.vcf dosage=DS --export {export} ref-first --out b")
    plink2(tmp_path, "--bgen b.bgen ref-first --sample b.sample --make-bed --out b")
    assert np.array_equal(
        imported(tmp_path / "b.bgen", "--hard-call-threshold", 0.1)[0], read_bed(tmp_path / "b.bed")[0]
    )


@pytest.mark.parametrize(("export", "name"), [("A include-alt", "b.raw"), ("AD", "b.raw"), ("Av", "b.traw")])
def test_plinks_text_exports(imported, tmp_path, export, name):
    calls = simulate(50, 77)
    write_vcf(tmp_path / "a.vcf", "GT", np.array(["0/0", "0/1", "1/1", "./."])[calls])
    plink2(tmp_path, f"--vcf a.vcf --export {export} --out b")
    found, variants, _ = imported(tmp_path / name)
    assert (list(variants.id), set(variants.allele)) == ([f"rs{at}" for at in range(50)], {"A"})
    assert np.array_equal(found, np.array([2, 1, 0, 3])[calls])


CALLS = simulate(70, 301)
IDS, NAMES = [f"s{sample}" for sample in range(301)], [f"rs{variant}" for variant in range(70)]
PLACES = {"chrom": ["1"] * 35 + ["2"] * 35, "pos": list(range(1, 71)), "id": NAMES}


def table(layout, kind):
    def column(calls):
        if pa.types.is_decimal(kind):
            return pa.array([None if call == 3 else Decimal(int(call)) for call in calls], kind)
        numbers = pa.array(calls, mask=calls == 3)
        return numbers.cast(kind) if pa.types.is_primitive(kind) else numbers.cast(pa.string()).cast(kind)

    if layout == "samples":
        return pa.table({"IID": IDS} | dict(zip(NAMES, map(column, CALLS), strict=True)))
    if layout == "variants":
        return pa.table(PLACES | dict(zip(IDS, map(column, CALLS.T), strict=True)))
    if layout == "lists":
        lists = pa.ListArray.from_arrays(np.arange(71, dtype=np.int32) * 301, column(CALLS.ravel()))
        return pa.table(PLACES | {"genotypes": lists})
    keys = {name: np.repeat(values, 301) for name, values in PLACES.items()}
    rows = pa.table(keys | {"sample": IDS * 70, "genotype": column(CALLS.ravel())})
    return rows.take(np.random.default_rng(4).permutation(len(rows)))


def with_ipc(new, compression):
    def write(rows, path):
        with new(path, rows.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
            writer.write_table(rows, max_chunksize=53)

    return write


def with_pyarrow(**options):
    return lambda rows, path: pq.write_table(rows, path, **options)


def with_duckdb(options):
    return lambda rows, path: duckdb.from_arrow(rows).query("t", f"COPY t TO '{path}' (FORMAT parquet, {options})")


def in_parts(rows, path):
    ds.write_dataset(
        rows,
        path,
        format="parquet",
        max_rows_per_file=len(rows) // 12,
        max_rows_per_group=len(rows) // 30,
        preserve_order=True,
    )


WRITERS = {
    **{codec: with_pyarrow(compression=codec) for codec in ["none", "snappy", "gzip", "brotli", "lz4", "zstd"]},
    "small pages": with_pyarrow(data_page_size=1, write_batch_size=13, row_group_size=41),
    "version 2 pages": with_pyarrow(data_page_version="2.0", data_page_size=1, write_batch_size=13),
    "plain": with_pyarrow(use_dictionary=False, use_compliant_nested_type=False),
    "dictionary overflow": with_pyarrow(dictionary_pagesize_limit=1, write_batch_size=13),
    "polars": lambda rows, path: pl.DataFrame(rows).write_parquet(path),
    "polars ipc": lambda rows, path: pl.DataFrame(rows).write_ipc(path, compression="zstd"),
    "duckdb": with_duckdb("PARQUET_VERSION V1"),
    "duckdb delta": with_duckdb("PARQUET_VERSION V2, DICTIONARY_SIZE_LIMIT 1"),
    "ipc": with_ipc(pa.ipc.new_file, None),
    "ipc stream": with_ipc(pa.ipc.new_stream, "lz4"),
    "folder": in_parts,
}
LAYOUTS = ["samples", "variants", "lists", "calls"]
TYPES = [
    pa.uint8(),
    pa.int16(),
    pa.uint32(),
    pa.int64(),
    pa.uint64(),
    pa.float16(),
    pa.float32(),
    pa.float64(),
    pa.string(),
    pa.decimal128(3, 1),
    pa.decimal256(50, 20),
    pa.large_binary(),
    pa.string_view(),
]


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_from_each_writer(imported, tmp_path, layout, writer):
    WRITERS[writer](table(layout, pa.int8()), str(tmp_path / "cohort"))
    calls, variants, samples = imported(tmp_path / "cohort")
    assert np.array_equal(calls, CALLS)
    assert list(variants.id) == NAMES
    assert layout == "lists" or samples == IDS


@pytest.mark.parametrize("writer", ["snappy", "plain", "ipc"])
@pytest.mark.parametrize("kind", TYPES, ids=str)
def test_each_type_of_number(imported, tmp_path, kind, writer):
    WRITERS[writer](table("samples", kind), str(tmp_path / "cohort"))
    assert np.array_equal(imported(tmp_path / "cohort")[0], CALLS)


@pytest.mark.parametrize("writer", ["small pages", "version 2 pages", "ipc"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_chosen_variants_are_found_within_pages(epistream, tmp_path, layout, writer):
    WRITERS[writer](table(layout, pa.int8()), str(tmp_path / "cohort"))
    (tmp_path / "trait").write_text("IID status\n" + "".join(f"{name} {at % 2}\n" for at, name in enumerate(IDS)))
    (tmp_path / "pairs").write_text("id_1 id_2\nrs19 rs30\nrs47 rs69\n")
    epistream("test", "cohort", "--pheno", "trait", "--candidates", "pairs", "--out", "out.parquet", cwd=tmp_path)
    for row in pq.read_table(tmp_path / "out.parquet").to_pylist():
        a, b = CALLS[row["index_1"], 1::2], CALLS[row["index_2"], 1::2]
        assert sorted(row["cases"]) == sorted(np.bincount((3 * a + b)[(a < 3) & (b < 3)], minlength=9))


@pytest.mark.parametrize("layout", ["variants", "lists", "calls"])
def test_hive_partitions_give_their_column(imported, tmp_path, layout):
    pq.write_to_dataset(table(layout, pa.int8()), tmp_path / "cohort", partition_cols=["chrom"], use_threads=False)
    calls, variants, _ = imported(tmp_path / "cohort")
    assert np.array_equal(calls, CALLS)
    assert list(variants.chrom) == PLACES["chrom"]


@pytest.mark.parametrize("writer", ["snappy", "small pages", "ipc"])
def test_glows_variant_schema(imported, tmp_path, writer):
    alleles = [[[0, 0], [0, 1], [1, 1], [-1, -1]], [[0], [2, 0], [1], None]]
    rows = [
        {
            "contigName": "1", "start": at, "end": at + 1, "names": [NAMES[at]], "referenceAllele": "A",
            "alternateAlleles": ["T", "C"], "qual": 1.5, "filters": ["PASS"], "splitFromMultiAllelic": False, "INFO_AF": [0.1],
            "genotypes": [{"sampleId": IDS[s], "phased": False, "calls": alleles[s % 2][call]} for s, call in enumerate(row)],
        }
        for at, row in enumerate(CALLS)
    ]  # fmt: skip
    WRITERS[writer](pa.Table.from_pylist(rows), str(tmp_path / "cohort"))
    calls, variants, samples = imported(tmp_path / "cohort")
    assert np.array_equal(calls, CALLS)
    assert (samples, list(variants.pos), list(variants.id)) == (IDS, PLACES["pos"], NAMES)


def test_a_pandas_index_of_consecutive_numbers_gives_the_ids(imported, tmp_path):
    frame = table("samples", pa.int8()).to_pandas().drop(columns="IID")
    frame.set_axis(pd.RangeIndex(1000, 1602, 2, name="eid")).to_parquet(tmp_path / "a.parquet", row_group_size=100)
    assert imported(tmp_path / "a.parquet")[2] == [str(number) for number in range(1000, 1602, 2)]


def test_a_table_of_200_000_variant_columns(imported, tmp_path):
    columns = [pa.array(row, mask=row == 3) for row in CALLS[:50, :8]] * 4000
    pq.write_table(pa.table(columns, names=[f"rs{at}" for at in range(200_000)]), tmp_path / "a.parquet")
    assert np.array_equal(imported(tmp_path / "a.parquet")[0], np.tile(CALLS[:50, :8], (4000, 1)))


@pytest.mark.parametrize(("variants", "samples"), [(70, 1), (70, 301), (300, 4096)])
def test_other_programs_read_imported_parquet(epistream, tmp_path, variants, samples):
    calls, path = simulate(variants, samples), tmp_path / "b.parquet"
    write_vcf(tmp_path / "a.vcf", "GT", np.array(["0/0", "0/1", "1/1", "./."])[calls])
    epistream("import", tmp_path / "a.vcf", "--out", path)
    expected = np.where(calls == 3, None, calls).tolist()
    assert pl.read_parquet(path)["genotypes"].to_list() == expected
    assert pq.read_table(path)["genotypes"].to_pylist() == expected
    assert [row for (row,) in duckdb.read_parquet(str(path)).select("genotypes").fetchall()] == expected


def without_second_row(lists):
    return pa.ListArray.from_arrays(lists.offsets, lists.values, mask=pa.array(np.arange(len(lists)) == 1))


@pytest.mark.parametrize(
    ("writer", "change"),
    [
        ("ipc", without_second_row),
        ("ipc", lambda lists: pa.FixedSizeListArray.from_arrays(lists.values, 301, mask=pa.array(np.arange(70) == 1))),
        ("ipc", lambda lists: pa.array(without_second_row(lists).to_pylist(), pa.list_view(pa.int8()))),
        ("snappy", lambda lists: pa.array(without_second_row(lists).to_pylist(), lists.type)),
    ],
)
def test_a_null_list_is_a_variant_with_no_calls(imported, tmp_path, writer, change):
    rows = table("lists", pa.int8())
    WRITERS[writer](rows.set_column(3, "genotypes", change(rows["genotypes"].chunk(0))), str(tmp_path / "cohort"))
    assert np.array_equal(imported(tmp_path / "cohort")[0], np.where(np.arange(70)[:, None] == 1, 3, CALLS))


@pytest.mark.parametrize("encode", [pc.run_end_encode, pc.dictionary_encode])
@pytest.mark.parametrize("layout", ["samples", "variants", "calls"])
def test_encoded_arrow_columns(imported, tmp_path, layout, encode):
    rows = table(layout, pa.int8())
    WRITERS["ipc"](pa.table([encode(column) for column in rows.columns], rows.column_names), str(tmp_path / "cohort"))
    assert np.array_equal(imported(tmp_path / "cohort")[0], CALLS)


@pytest.mark.parametrize("writer", ["snappy", "ipc"])
def test_uuids_as_ids_beside_columns_of_rarer_types(imported, tmp_path, writer):
    ids = [uuid.UUID(int=at) for at in range(301)]
    rows = table("samples", pa.int8()).set_column(0, "IID", pa.array([one.bytes for one in ids], pa.uuid()))
    rows = rows.add_column(1, "tags", pa.array([[("a", 1)]] * 301, pa.map_(pa.string(), pa.int8())))
    rows = rows.add_column(1, "seen", pa.array(range(1000, 1301), pa.timestamp("s", "Europe/Oslo")))
    WRITERS[writer](rows, str(tmp_path / "cohort"))
    calls, _, samples = imported(tmp_path / "cohort", "--ignore-columns", "tags")
    assert np.array_equal(calls, CALLS)
    assert samples == [str(one) for one in ids]


@pytest.mark.parametrize("codec", ["none", "snappy", "zstd"])
def test_a_page_that_fails_its_checksum_is_refused(epistream, imported, tmp_path, codec):
    path = tmp_path / "a.parquet"
    pq.write_table(table("samples", pa.int8()), path, compression=codec, write_page_checksum=True)
    assert np.array_equal(imported(path)[0], CALLS)
    chunk = pq.read_metadata(path).row_group(0).column(5)
    damaged = bytearray(path.read_bytes())
    damaged[chunk.dictionary_page_offset + chunk.total_compressed_size - 2] ^= 1
    path.write_bytes(damaged)
    assert "checksum" in epistream("import", path, "--out", tmp_path / "b.bed", status=1).stderr


def test_no_byte_of_a_page_makes_the_decoder_panic(binary, tmp_path):
    path = tmp_path / "a.parquet"
    WRITERS["version 2 pages"](table("lists", pa.int8()).select(["id", "genotypes"]).slice(0, 2), str(path))
    whole, statuses = path.read_bytes(), set()
    for at in range(4, min(600, len(whole))):
        path.write_bytes(whole[:at] + b"\x7f" + whole[at + 1 :])
        done = subprocess.run([binary, "import", path, "--out", tmp_path / "b.bed"], capture_output=True, check=False)
        assert b"panicked" not in done.stderr, at
        statuses.add(done.returncode)
    assert statuses == {0, 1}
