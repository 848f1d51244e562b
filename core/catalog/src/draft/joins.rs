//! The rules by which people judge single joins, and by which a link's joins are edited.

use tributary_model::{DirectedJoin, EntryName, Invalid, Join, JoinClaims, JoinVerdict, Writer};

use super::Draft;
use crate::access::permission::Verb;
use crate::data::link::LinkKey;
use crate::error::{Error, Result};
use crate::store::Store;

impl Draft<'_> {
    /// Takes a person's verdict on a join, whose source side is the first of `ends`.
    pub(crate) fn judge_join(
        &mut self,
        store: &Store,
        verdict: JoinVerdict,
        ends: &[EntryName; 2],
        join: Join,
    ) -> Result<()> {
        let [source, target] =
            [self.load_head_or_await(store, &ends[0])?, self.load_head_or_await(store, &ends[1])?];
        self.load_between(store, source, target)?;
        let given = LinkKey::join(source, target);
        // A verdict can be taken back even while a table or a column is gone.
        if !matches!(verdict, JoinVerdict::Unreject | JoinVerdict::Unconfirm) {
            let link_type = self.types.link(&given.link_type)?;
            let fits = self.with_ends(&given, |ends| link_type.check_join(ends, &join));
            fits.ok_or_else(|| Error::NotFound("both tables must exist, and be live".into()))??;
        }
        self.outdated.extend([source, target]);
        let (key, flipped) = self.stored_key(given);
        self.require_link_permission(Verb::Update, &key)?;
        let is_named = self.link(&key).name.is_some();
        self.edit_joins(store, &key, |claims| {
            claims.judge(verdict, DirectedJoin { end: flipped.into(), join })?;
            // After the last verdict is taken back, the tables must no longer count as curated.
            if !is_named {
                claims.drop_empty_personal_part();
            }
            Ok(())
        })
    }

    /// The claims on a loaded `schema-join` link.
    pub(super) fn join_claims(&mut self, key: &LinkKey) -> JoinClaims {
        JoinClaims::new(&self.link(key).claims, key.ends[0] == key.ends[1])
    }

    pub(super) fn edit_joins<T>(
        &mut self,
        store: &Store,
        key: &LinkKey,
        rule: impl FnOnce(&mut JoinClaims) -> std::result::Result<T, Invalid>,
    ) -> Result<T> {
        let mut claims = self.join_claims(key);
        let outcome = rule(&mut claims)?;
        self.set_join_claims(store, key, claims).map(|()| outcome)
    }

    pub(super) fn set_join_claims(
        &mut self,
        store: &Store,
        key: &LinkKey,
        claims: JoinClaims,
    ) -> Result<()> {
        let link = self.link(key);
        let mut lost = std::mem::replace(&mut link.claims, claims.into_claims());
        if !link.is_claimed_by(Writer::Person) {
            link.take_personal();
        }
        lost.retain(|claim| claim.writer == Writer::Source && !link.claims.contains(claim));
        // A declared join that a person left out is back with the next sync, which must not skip its table.
        for declarer in lost.iter().map(|claim| key.ends[claim.end].0) {
            self.open_key(store, declarer)?;
            self.record(declarer).head.fingerprint = Default::default();
        }
        Ok(())
    }
}
