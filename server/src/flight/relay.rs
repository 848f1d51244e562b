//! Reading entries on one thread while another makes rows of them.

use std::sync::mpsc::sync_channel;

use tributary_model::{Descriptions, Entry, TypeName};

use super::tables::Part;
use crate::http::{Code, Result, Status};

/// What is handed over at once: so many entries, or those that reach so many bytes of aspects.
const ENTRIES: usize = 64;
const BYTES: usize = 256 << 10;

/// Visits each entry in order, with all its aspects or those of some types.
pub(super) fn each_entry(
    part: &Part,
    aspect_types: Option<&[TypeName]>,
    mut visit: impl FnMut(&Entry, &Descriptions) -> Result<()> + Send,
) -> Result<()> {
    let lost = || Status::new(Code::Internal, "the flight's rows could not be made");
    let (sender, receiver) = sync_channel::<Vec<(Entry, Descriptions)>>(2);
    std::thread::scope(|scope| {
        let visitor = scope.spawn(move || {
            receiver.iter().flatten().try_for_each(|(entry, words)| visit(&entry, &words))
        });
        let mut some = Vec::new();
        let mut bytes = 0;
        let swept = part.reader.sweep(&part.entries, aspect_types, |entry, words| {
            bytes += entry.aspects.values().map(|aspect| aspect.data.as_str().len()).sum::<usize>();
            some.push((entry, words));
            if some.len() < ENTRIES && bytes < BYTES {
                return Ok(());
            }
            bytes = 0;
            sender.send(std::mem::take(&mut some)).map_err(|_| lost())
        });
        let swept = swept.and_then(|()| sender.send(some).map_err(|_| lost()));
        drop(sender);
        // If the visitor gave up, its error is the cause of the other.
        visitor.join().map_err(|_| lost())?.and(swept)
    })
}
