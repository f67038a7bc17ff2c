//! The table of public holidays that ships is that of `holidays2`. `REMAKE=1` writes it anew.

use std::fs::File;
use std::io::Write;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

const TABLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/data/holidays.tsv.gz");

fn table_from_crate() -> String {
    let mut lines = Vec::new();
    for (country, years) in holidays2::build(None).unwrap() {
        let days = years.values().flatten();
        let mut days =
            Vec::from_iter(days.map(|(date, holiday)| format!("\t{date}{}", holiday.name)));
        days.sort();
        lines.push(format!("{country}{}", days.concat()));
    }
    lines.sort();
    lines.join("\n")
}

#[test]
fn the_shipped_holidays_are_those_of_their_source() {
    let source = table_from_crate();
    if std::env::var_os("REMAKE").is_some() {
        let mut packer = GzEncoder::new(File::create(TABLE).unwrap(), Compression::best());
        packer.write_all(source.as_bytes()).unwrap();
        packer.finish().unwrap();
    }
    let shipped = std::io::read_to_string(GzDecoder::new(File::open(TABLE).unwrap())).unwrap();
    assert!(shipped == source, "run this test with REMAKE=1");
}
