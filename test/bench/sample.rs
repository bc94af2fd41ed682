// Counts words on a few threads, which draws in a good part of the standard library.
use std::collections::{BTreeMap, HashMap};
use std::io::Read;

fn main() {
    let mut text = String::new();
    std::io::stdin().read_to_string(&mut text).unwrap();
    let (sender, receiver) = std::sync::mpsc::channel();
    for line in text.lines().map(str::to_lowercase) {
        let sender = sender.clone();
        std::thread::spawn(move || {
            let mut counts = HashMap::new();
            for word in line.split_whitespace() {
                *counts.entry(word.to_string()).or_insert(0u64) += 1;
            }
            sender.send(counts).unwrap();
        });
    }
    drop(sender);
    let mut totals = BTreeMap::new();
    for (word, count) in receiver.iter().flatten() {
        *totals.entry(word).or_insert(0) += count;
    }
    let mut ranked: Vec<_> = totals.into_iter().collect();
    ranked.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    println!("{:#?}", ranked);
}
