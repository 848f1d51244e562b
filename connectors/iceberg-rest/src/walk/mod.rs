//! Walking the catalog, with many requests in flight.

mod by_name;
mod unlisted;

use std::collections::HashSet;
use std::rc::Rc;

use tributary_sdk::http::{Request, Requests, Response};
use tributary_sdk::{
    Emitter, Error, ErrorKind, Id, Result, Scope, Status, filter, log, progress, state,
};

use crate::api::{Api, Collection, body};
use crate::entries::{self, namespace_id};
use crate::json::Object;
use crate::listing::{Listing, cannot_list};
use by_name::{catalogs_answer, identity};
use unlisted::{Listed, Unlisted};

/// Deeper than this, a server is making namespaces up.
const NAMESPACE_LEVELS: usize = 16;
/// After this many requests in a row get no reply, the server is gone.
const SILENT_REQUESTS: u32 = 8;

enum Task {
    List(Box<Listing>),
    Namespace(Vec<String>),
    /// Asks whether a stored namespace that no listing named is still there.
    FindNamespace(Vec<String>),
    Load(Load),
    /// Learns which table a listed name stands for, before its unlisted namesake is loaded. After a
    /// rename from `Orders` to `orders`, a server that ignores case answers to both.
    Identify(Listed, Load),
}

struct Load {
    namespace: Rc<[String]>,
    collection: Collection,
    name: String,
    id: Id,
    refs_only: bool,
    /// Whether a listing named it. If none did, the catalog's 404 is the proof that it is gone.
    is_listed: bool,
    /// The collection to try next, after a 404.
    otherwise: Option<Collection>,
    /// The identity of the listed table whose name differs only in case.
    namesake: Option<String>,
}

impl Load {
    fn listed(namespace: &Rc<[String]>, collection: Collection, name: String) -> Option<Self> {
        let id = namespace_id(namespace)?.child("tables", &name);
        filter::wanted(&id, 0).then(|| Self {
            namespace: namespace.clone(),
            collection,
            name,
            id,
            refs_only: collection == Collection::Tables,
            is_listed: true,
            otherwise: None,
            namesake: None,
        })
    }
}

struct Walk<'a> {
    api: &'a Api,
    out: &'a mut Emitter,
    /// A stack, so that one namespace's tables are loaded before the next is listed.
    todo: Vec<Task>,
    visited: HashSet<Vec<String>>,
    /// Whether the server ignores `parent`, and so listed every namespace at the top.
    is_flat: bool,
    has_views: bool,
    takes_refs_only: bool,
    unlisted: Unlisted,
    /// How many of the entries that no listing named were found by name.
    found_by_name: u64,
    skipped: u64,
    silent_requests: u32,
}

pub(crate) fn sync(api: &Api, out: &mut Emitter) -> Result<()> {
    let mut walk = Walk {
        api,
        out,
        todo: vec![Task::List(Box::new(Listing::new(&[], Collection::Namespaces)))],
        visited: HashSet::new(),
        is_flat: false,
        has_views: api.advertises("/views") != Some(false),
        takes_refs_only: true,
        unlisted: Unlisted::default(),
        found_by_name: 0,
        skipped: 0,
        silent_requests: 0,
    };
    walk.unlisted.read_stored(&[]);
    let mut requests = Requests::default();
    loop {
        while requests.unfinished() < 2 * api.service.concurrency
            && let Some(mut task) = walk.todo.pop()
        {
            if let Some(request) = walk.request(&mut task) {
                requests.start(request, task);
            }
        }
        match requests.wait_any() {
            Some((task, response)) => walk.finish(task, response)?,
            None if walk.find_unlisted_namespaces() => {}
            None => break,
        }
    }
    if walk.found_by_name > 0 {
        log::warn(&format!(
            "the server's listings leave out {} of the entries that it still has. Those were read by name, but new ones may be missing too",
            walk.found_by_name
        ));
    }
    if walk.skipped > 0 {
        log::warn(&format!(
            "{} of the listed tables could not be loaded: denied to the login, dropped, or not Iceberg's",
            walk.skipped
        ));
    }
    Ok(())
}

fn scope(listing: &Listing) -> Scope {
    namespace_id(&listing.namespace)
        .map_or_else(Scope::top, |id| Scope::within(&id))
        .of_type(listing.collection.entry_type())
}

/// What a server refuses or lacks is a problem only if the catalog holds it from before.
fn status(error: &Error) -> Status {
    match error.kind() {
        ErrorKind::Denied | ErrorKind::NotFound => Status::NoAccess(error.to_string()),
        _ => Status::Unreadable(error.to_string()),
    }
}

fn is_wanted(namespace: &[String]) -> bool {
    let below = (NAMESPACE_LEVELS + 1).saturating_sub(namespace.len()) as u8;
    namespace_id(namespace).is_some_and(|id| filter::wanted(&id, below))
}

fn names_missing_namespace(error: &Error) -> bool {
    error.to_string().contains("NoSuchNamespace")
}

impl Walk<'_> {
    /// `None` if what is known by now settles the task.
    fn request(&mut self, task: &mut Task) -> Option<Request> {
        match task {
            Task::List(listing)
                if listing.collection == Collection::Namespaces
                    && self.is_flat
                    && !listing.namespace.is_empty() =>
            {
                self.end_listing(listing, Status::Gone);
                None
            }
            Task::List(listing) if listing.collection == Collection::Views && !self.has_views => {
                let why = "the server does not list views";
                self.end_listing(listing, Status::NoAccess(why.into()));
                None
            }
            Task::List(listing) => {
                Some(self.api.list(&listing.namespace, listing.collection, &listing.token))
            }
            Task::Namespace(levels) | Task::FindNamespace(levels) => {
                Some(self.api.namespace(levels))
            }
            Task::Identify(Listed { collection, name }, load) => {
                Some(self.api.load(&load.namespace, *collection, name, false))
            }
            Task::Load(load) => {
                load.refs_only &= self.takes_refs_only;
                let request =
                    self.api.load(&load.namespace, load.collection, &load.name, load.refs_only);
                // A 304 would not say which table it is of.
                let etag = state::get(Some(&load.id))
                    .filter(|_| load.namesake.is_none())
                    .and_then(|etag| String::from_utf8(etag).ok());
                Some(
                    etag.iter()
                        .fold(request, |request, etag| request.header("if-none-match", etag)),
                )
            }
        }
    }

    fn finish(&mut self, task: Task, response: Result<Response>) -> Result<()> {
        let is_views =
            matches!(&task, Task::List(listing) if listing.collection == Collection::Views);
        self.silent_requests =
            if response.as_ref().is_err_and(|error| error.kind() == ErrorKind::Unreachable) {
                self.silent_requests + 1
            } else {
                0
            };
        let response = match response {
            // Snowflake advertises views, and then refuses a login that is good for all else.
            Err(error) if error.kind() == ErrorKind::Auth && is_views => {
                if self.has_views {
                    // This fails the run if the login has stopped working altogether.
                    self.api.list(&[], Collection::Namespaces, "").send()?;
                }
                Err(Error::new(ErrorKind::Unsupported, error.to_string()))
            }
            Err(error)
                if error.kind() == ErrorKind::Auth || self.silent_requests >= SILENT_REQUESTS =>
            {
                return Err(error);
            }
            // The host's denial, unlike the server's, is for the user to put right.
            Err(error) if error.kind() == ErrorKind::Denied => {
                Err(Error::new(ErrorKind::Other, error.to_string()))
            }
            other => other,
        };
        match task {
            Task::List(listing) => self.page(listing, response),
            Task::Namespace(levels) => {
                self.namespace(&levels, response);
                Ok(())
            }
            Task::FindNamespace(levels) => self.found_namespace(&levels, response),
            Task::Identify(_, load) => {
                let namesake = response.ok().as_ref().and_then(identity);
                self.todo.push(Task::Load(Load { namesake, ..load }));
                Ok(())
            }
            Task::Load(load) => {
                self.loaded(load, response);
                Ok(())
            }
        }
    }

    fn page(&mut self, mut listing: Box<Listing>, response: Result<Response>) -> Result<()> {
        let is_first = listing.is_at_start();
        let page = match response.and_then(|response| listing.take(&response)) {
            Ok(page) => page,
            Err(error) => return self.listing_failed(&listing, is_first, &error),
        };
        let namespace: Rc<[String]> = listing.namespace.as_slice().into();
        let collection = listing.collection;
        if collection == Collection::Namespaces {
            self.go_on_listing(listing, page.is_last);
            self.is_flat |= page.names.iter().any(|levels| **levels == *namespace);
            return page.names.iter().try_for_each(|levels| {
                (1..=levels.len()).try_for_each(|depth| self.visit(&levels[..depth]))
            });
        }
        let names: Vec<String> = page.names.into_iter().flatten().collect();
        self.unlisted.note_listed(&namespace, collection, &names);
        self.go_on_listing(listing, page.is_last);
        for name in names.into_iter().rev() {
            if let Some(load) = Load::listed(&namespace, collection, name) {
                progress::expect(1);
                self.todo.push(Task::Load(load));
            }
        }
        Ok(())
    }

    fn go_on_listing(&mut self, listing: Box<Listing>, is_at_end: bool) {
        if is_at_end {
            self.end_listing(&listing, Status::Gone);
        } else {
            self.todo.push(Task::List(listing));
        }
    }

    /// `rest` is the status of the entries that the run neither reports nor marks.
    fn end_listing(&mut self, listing: &Listing, rest: Status) {
        let is_complete = rest == Status::Gone;
        self.out.mark_scope(scope(listing), rest);
        if listing.collection != Collection::Namespaces
            && let Some(missing) =
                self.unlisted.end_listing(&listing.namespace, listing.collection, is_complete)
        {
            self.find_tables(&listing.namespace, missing);
        }
    }

    fn listing_failed(&mut self, listing: &Listing, is_first: bool, error: &Error) -> Result<()> {
        if listing.namespace.is_empty() {
            return Err(cannot_list(error));
        }
        let lacks_route = matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Unsupported)
            && !names_missing_namespace(error);
        let status = match listing.collection {
            // Whatever stops a later page, the earlier ones show that there is more to read.
            _ if !is_first => Status::Unreadable(error.to_string()),
            Collection::Views if lacks_route => {
                if std::mem::take(&mut self.has_views) {
                    log::warn(&format!(
                        "the server does not list views ({error}), so only tables are read"
                    ));
                }
                Status::NoAccess(error.to_string())
            }
            // Catalogs of one level, such as Glue, refuse `parent`.
            Collection::Namespaces if lacks_route => Status::NoAccess(error.to_string()),
            Collection::Tables if lacks_route => Status::Unreadable(error.to_string()),
            Collection::Tables if error.kind() == ErrorKind::Denied => {
                log::warn(&format!(
                    "the login may not list the tables of {}: {error}",
                    listing.namespace.join(".")
                ));
                status(error)
            }
            _ => status(error),
        };
        self.end_listing(listing, status);
        Ok(())
    }

    fn visit(&mut self, levels: &[String]) -> Result<()> {
        if levels.len() > NAMESPACE_LEVELS {
            return Err(Error::new(
                ErrorKind::Other,
                format!("the server's namespaces nest past the limit of {NAMESPACE_LEVELS} levels"),
            ));
        }
        if self.visited.insert(levels.into()) && is_wanted(levels) {
            progress::expect(1);
            let listings = [Collection::Views, Collection::Tables, Collection::Namespaces];
            self.todo.extend(
                listings.map(|collection| Task::List(Box::new(Listing::new(levels, collection)))),
            );
            self.todo.push(Task::Namespace(levels.into()));
        }
        Ok(())
    }

    fn namespace(&mut self, levels: &[String], response: Result<Response>) {
        let Some(id) = namespace_id(levels) else { return };
        let names: Vec<&str> = levels.iter().map(String::as_str).collect();
        let error = match response
            .and_then(|response| Ok(entries::namespace(self.api, &id, &names, &body(&response)?)))
        {
            Ok(entry) => return self.out.entry(entry),
            Err(error) => error,
        };
        // Its tables may well be readable, and need a parent. One that is stored keeps its properties.
        let stored =
            state::children(namespace_id(&levels[..levels.len() - 1]).as_ref()).contains(&id);
        let vanished = names_missing_namespace(&error)
            && !self
                .visited
                .iter()
                .any(|other| other.len() > levels.len() && other.starts_with(levels));
        if !stored && !vanished {
            self.out.entry(entries::namespace(self.api, &id, &names, &Object::default()));
        }
        match status(&error) {
            Status::Unreadable(why) if error.kind() != ErrorKind::Unsupported => {
                self.out.mark(&id, Status::Unreadable(why))
            }
            _ if stored => self.out.mark(&id, Status::Unchanged),
            _ => {}
        }
    }

    fn loaded(&mut self, load: Load, response: Result<Response>) {
        let read = |response: &Response| {
            let names: Vec<&str> =
                load.namespace.iter().chain([&load.name]).map(String::as_str).collect();
            let build =
                if load.collection == Collection::Views { entries::view } else { entries::table };
            build(self.api, &load.id, &names, &body(response)?)
        };
        let response = if load.is_listed { response } else { response.and_then(catalogs_answer) };
        let entry = match &response {
            // The old name is only another spelling of the listed one, so it is gone.
            Ok(response) if load.namesake.is_some() && identity(response) == load.namesake => {
                return;
            }
            Ok(response) if response.status == 304 => {
                self.found_by_name += u64::from(!load.is_listed);
                return self.out.mark(&load.id, Status::Unchanged);
            }
            Ok(response) if matches!(response.status, 400 | 501) && load.refs_only => {
                return self.todo.push(Task::Load(Load { refs_only: false, ..load }));
            }
            Ok(response) => read(response).map(|entry| (entry, response.header("etag"))),
            Err(error) => Err(error.clone()),
        };
        match entry {
            Ok((entry, etag)) => {
                // It loaded without `snapshots=refs` and not with it, so the others will too.
                self.takes_refs_only &= load.refs_only || load.collection == Collection::Views;
                self.found_by_name += u64::from(!load.is_listed);
                self.out.entry(entry);
                etag.inspect(|etag| state::set(Some(&load.id), etag.as_bytes()));
            }
            // Left unmarked, it has the status of the listing that it is missing from.
            Err(error) if error.kind() == ErrorKind::NotFound && !load.is_listed => {
                if let Some(collection) =
                    load.otherwise.filter(|_| !names_missing_namespace(&error))
                {
                    let next = Load { collection, refs_only: false, otherwise: None, ..load };
                    self.todo.push(Task::Load(next));
                }
            }
            Err(error) => {
                let status = status(&error);
                self.skipped += u64::from(load.is_listed && matches!(status, Status::NoAccess(_)));
                self.out.mark(&load.id, status);
            }
        }
    }
}
