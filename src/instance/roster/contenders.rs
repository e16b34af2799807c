//! The engines that one search may ask, and the part that each plays in it.

use super::limits::Limits;
use super::record::Member;
use super::selection::{EngineSelection, is_web_category};
use crate::provider::Query;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Any of these can give the list, so a few are asked.
    Web,
    /// The search named it.
    Named,
    /// Of a category such as news or it. Each has results of its own, so all are asked.
    Topical,
    FactBox,
    /// Acts only on a query such as "5 EUR in USD".
    Special,
    /// Asked while no web engine can answer.
    OpenApi,
}

#[derive(Clone)]
pub struct Contender {
    pub name: String,
    pub role: Role,
    pub limits: Limits,
    /// It comes after the engines that the user switched on.
    pub is_reserve: bool,
    /// It can be asked only without the search's time range.
    pub lacks_time_range: bool,
    /// It cannot give the page that the search wants.
    pub lacks_page: bool,
}

impl Role {
    /// Whether a search rests on engines of this kind.
    pub fn is_main(self) -> bool {
        matches!(self, Self::Web | Self::Named | Self::Topical)
    }
}

impl EngineSelection {
    /// The user's own engines first, and then the reserve in its order.
    pub fn contenders(&self, members: &[Member], query: &Query, limits: impl Fn(&str) -> Limits) -> Vec<Contender> {
        let is_web_search = query.categories.is_empty() || query.categories.iter().any(|name| is_web_category(name));
        let others = |names: &[String]| -> Vec<&Member> {
            let found = names.iter().filter_map(|name| members.iter().find(|member| member.name == *name));
            found.filter(|member| is_web_search && !query.names_engines && !self.is_regular(member, query)).collect()
        };
        let role = |member: &Member| match member {
            _ if query.names_engines => Role::Named,
            Member { is_special: true, .. } => Role::Special,
            Member { is_web: true, .. } if is_web_search => Role::Web,
            _ if member.is_general() && is_web_search => Role::FactBox,
            _ => Role::Topical,
        };
        let contender = |member: &Member, role: Role, is_reserve: bool| Contender {
            name: member.name.clone(),
            role,
            limits: limits(&member.name),
            is_reserve,
            lacks_time_range: query.time_range.is_some() && !member.filters.time_range,
            lacks_page: query.page.is_some() && !member.filters.paging,
        };
        let regular = members.iter().filter(|member| self.is_regular(member, query));
        let mut all: Vec<_> = regular.map(|member| contender(member, role(member), false)).collect();
        all.extend(others(&self.reserve).into_iter().map(|member| contender(member, Role::Web, true)));
        all.extend(others(&self.open_apis).into_iter().map(|member| contender(member, Role::OpenApi, true)));
        if !all.iter().any(|contender| contender.role.is_main()) {
            all.iter_mut().filter(|one| one.role != Role::OpenApi).for_each(|one| one.role = Role::Topical);
        }
        all
    }
}
