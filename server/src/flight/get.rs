//! DoGet: a ticket, and the stream of one snapshot's rows.

use arrow_flight::FlightData;
use arrow_flight::encode::FlightDataEncoderBuilder;
use arrow_flight::error::FlightError;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use serde::Deserialize;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tributary_catalog::{Reader, Since};
use tributary_model::{GroupName, Invalid, read_json};

use super::Call;
use super::batches::Batches;
use super::tables::{Part, Table};
use crate::api::Cursor;
use crate::http::{Code, Result, Status, blocking};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a `flight`")]
struct Ticket {
    flight: String,
    #[serde(alias = "source")]
    group: Option<String>,
    query: Option<String>,
    after: Option<Cursor>,
}

/// What a ticket asks for.
pub(super) struct Wanted {
    pub(super) table: Table,
    since: Since,
    ticket: Ticket,
}

impl Wanted {
    /// Reads a flight's name, or JSON.
    pub(super) fn read(text: &str) -> Result<Self> {
        let ticket = match text.trim() {
            json if json.starts_with('{') => {
                read_json(json).map_err(|why| why.within("the ticket"))?
            }
            name => Ticket { flight: name.into(), ..Ticket::default() },
        };
        let Some((_, table)) = Table::ALL.into_iter().find(|(name, _)| *name == ticket.flight)
        else {
            let known = Table::ALL.into_iter().map(|(name, _)| name);
            let why = Invalid::unknown("flight", &ticket.flight, known);
            return Err(Status::new(Code::NotFound, why.to_string()));
        };
        let since = match &ticket.after {
            Some(_) if table != Table::Changes => Err(Invalid::new("only `changes` takes `after`")),
            after => after.as_ref().map_or(Ok(Since::Oldest), |after| after.text().parse()),
        }?;
        Ok(Self { table, since, ticket })
    }

    fn part(&self, reader: Reader) -> Result<Part> {
        let group = self.ticket.group.as_deref().map(|text| group(&reader, text)).transpose()?;
        let query = self.ticket.query.as_deref();
        Ok(Part {
            entries: reader.select(group.as_ref(), query)?,
            is_searched: query.is_some(),
            group,
            cursor: reader.cursor(self.since)?,
            reader,
        })
    }

    pub(super) async fn stream(
        self,
        call: Call,
    ) -> Result<BoxStream<'static, std::result::Result<FlightData, tonic::Status>>> {
        let place = call.place()?;
        let table = self.table;
        let patience = call.daemon.limits().timeout;
        let part = blocking(patience, move || self.part(call.service.read_for_stream()?)).await?;
        // `None` says that all has come, so that a thread that dies is not taken for the end.
        let (sender, receiver) = mpsc::channel(8);
        let runtime = Handle::current();
        std::thread::spawn(move || {
            let send = |item| {
                // A reader that stalls would keep the store's write-ahead log from being emptied.
                let sent = runtime.block_on(sender.send_timeout(item, patience));
                sent.map_err(|_| Status::new(Code::DeadlineExceeded, "nobody reads"))
            };
            let mut batches = Batches::new(table.schema(), |batch| send(Ok(Some(batch))));
            let filled = table.fill(&part, &mut batches).and_then(|()| batches.flush());
            drop((part, place));
            if !filled.as_ref().is_err_and(|status| status.code == Code::DeadlineExceeded) {
                drop(send(filled.map(|()| None)));
            }
        });
        let batches = stream::try_unfold(receiver, move |mut receiver| async move {
            let why = format!(
                "the flight broke off; was it unread for {patience:?} (`serve.limits.timeout`)?"
            );
            let item = receiver.recv().await.unwrap_or(Err(Status::new(Code::Aborted, why)));
            let batch = item.map_err(tonic::Status::from)?;
            Ok::<_, FlightError>(batch.map(|batch| (batch, receiver)))
        });
        let encoder = FlightDataEncoderBuilder::new()
            .with_schema(table.schema())
            .with_max_flight_data_size(usize::MAX);
        Ok(encoder.build(batches).map_err(Into::into).boxed())
    }
}

/// A group by its full name, or by its short one.
fn group(reader: &Reader, text: &str) -> Result<GroupName> {
    if text.contains('/') {
        return Ok(text.parse()?);
    }
    let named: Vec<_> =
        reader.groups().filter(|one| one.short() == text || one.id() == text).collect();
    match named[..] {
        [only] => Ok(only.clone()),
        [] => {
            let known: Vec<_> = reader.groups().map(GroupName::short).collect();
            let why = Invalid::unknown("source or group", text, known.into_iter());
            Err(Status::new(Code::NotFound, why.to_string()))
        }
        [first, ..] => Err(Status::invalid(format!(
            "several groups are called `{text}`; give a full name, such as {first}"
        ))),
    }
}
