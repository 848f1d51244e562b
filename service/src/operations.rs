//! Operations: the receipts that Dataplex gives for some writes. All but a metadata job's are done
//! as they begin.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tributary_catalog::{Document, Documents, Permission, Rights, Verb};

use crate::error::{Error, Result};
use crate::names::new_id;
use crate::service::Service;

const OPERATIONS: &str = "operations";

/// The record of one write.
#[derive(Clone, Serialize, Deserialize)]
pub struct Operation {
    /// Its full name.
    pub name: String,
    /// `create`, `update` or `delete`.
    pub verb: String,
    /// The full name of what it wrote.
    pub target: String,
    /// When it began.
    pub create_time: Timestamp,
    /// When it ended, if it has.
    pub end_time: Option<Timestamp>,
    /// The reply that the API gave, to give again. A metadata job's operation has none, as the job is its result.
    pub reply: Option<Value>,
    pub(crate) creator: String,
    pub(crate) expires: Option<Timestamp>,
}

impl Document for Operation {
    fn expires(&self) -> Option<Timestamp> {
        self.expires
    }
}

impl Operation {
    /// One that has not ended. It lives in its target's project and location.
    pub(crate) fn begin(creator: &str, verb: &str, target: &str) -> Self {
        let location = target.split('/').take(4).collect::<Vec<_>>().join("/");
        Self {
            name: format!("{location}/{OPERATIONS}/operation-{}", new_id()),
            verb: verb.into(),
            target: target.into(),
            create_time: Timestamp::now(),
            end_time: None,
            reply: None,
            creator: creator.into(),
            expires: None,
        }
    }

    /// Ends the stored one of this name, unless it has been deleted.
    pub(crate) fn end(
        documents: &Documents<'_>,
        name: &str,
        end_time: Timestamp,
        expires: Timestamp,
    ) -> Result<(), tributary_catalog::Error> {
        let Some(stored) = documents.get::<Self>(name)? else { return Ok(()) };
        documents.update(name, &Self { end_time: Some(end_time), expires: Some(expires), ..stored })
    }

    fn is_open_to(&self, user: &str, rights: &Rights) -> bool {
        self.creator == user || rights.may_anywhere(Permission::Operations(Verb::Get))
    }
}

impl Service {
    /// Records a write that is done, with the reply that it got. That of a rehearsal is not stored.
    pub fn record_operation(&self, verb: &str, target: &str, reply: Value) -> Result<Operation> {
        let daemon = self.daemon()?;
        let mut operation = Operation::begin(&self.user, verb, target);
        let now = Timestamp::now();
        operation.end_time = Some(now);
        operation.reply = Some(reply);
        operation.expires = Some(daemon.job_expiry(now));
        if !self.is_rehearsal {
            // The write itself has been made, so its record must not be dropped for being late.
            let stored = operation.clone();
            daemon
                .catalog
                .edit_documents(&self.user, move |all| all.create(&stored.name, &stored))?;
        }
        Ok(operation)
    }

    /// The operations of a project (`projects/ID`) that the user may see.
    pub fn operations(&self, project: &str) -> Result<Vec<Operation>> {
        let reader = self.read()?;
        let mut all: Vec<Operation> = reader.documents(OPERATIONS, project)?;
        all.retain(|operation| operation.is_open_to(&self.user, reader.rights()));
        Ok(all)
    }

    /// One operation.
    pub fn operation(&self, name: &str) -> Result<Operation> {
        let reader = self.read()?;
        let found = reader.document::<Operation>(name)?;
        let found = found.filter(|operation| operation.is_open_to(&self.user, reader.rights()));
        found.ok_or_else(|| Error::missing(name))
    }

    /// Forgets an operation. Its work goes on.
    pub fn delete_operation(&self, name: &str) -> Result<()> {
        let name = self.operation(name)?.name;
        Ok(self.catalog()?.edit_documents(&self.user, move |all| all.delete::<Operation>(&name))?)
    }

    /// Asks an operation's work to stop, unless it has ended.
    pub fn cancel_operation(&self, name: &str) -> Result<()> {
        let operation = self.operation(name)?;
        if operation.end_time.is_none() {
            self.daemon()?.cancel_task(&operation.target, &self.user)?;
        }
        Ok(())
    }
}
