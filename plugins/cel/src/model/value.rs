//! A record as a CEL value. It asks the host for a field only when an expression reads it.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use cel::ExecutionError;
use cel::common::traits::Indexer;
use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelString, CelTimestamp, Type};
use cel::common::value::{CowVal, Val};
use chrono::DateTime;
use unwedge_sdk::Moment;

use super::evaluation::{Evaluation, Lack, Node};
use super::fields::{CAUSE, SUBJECT};
use super::record::{Absence, Fact, Field, FieldType, Record};
use super::{NOW, TESTED};

static RECORD_TYPE: Type = Type::new_struct_type("record");

#[derive(Clone)]
pub struct RecordValue<'v> {
    evaluation: &'v Evaluation<'v>,
    /// The subject that it is, or is part of.
    node: Arc<Node>,
    record: &'static Record,
    /// `None` if its fields are fetched one by one.
    fields: Option<Arc<[Fact]>>,
}

impl<'v> RecordValue<'v> {
    pub fn root(evaluation: &'v Evaluation<'v>) -> Self {
        Self { evaluation, node: evaluation.root.clone(), record: &SUBJECT, fields: None }
    }

    fn read(&self, name: &str) -> Result<CowVal<'_, 'v>, ExecutionError> {
        let is_tested = name.starts_with(TESTED);
        let name = name.trim_start_matches(TESTED);
        let Some(position) = self.record.position(name) else { return Ok(CowVal::Owned(self.unlisted(name))) };
        let field = &self.record.fields[position];
        if matches!(field.of, FieldType::Object) {
            let object = self.node.object(self.evaluation).ok_or_else(|| self.lack(field, is_tested))?;
            let objects = &mut self.evaluation.trace().objects;
            if !objects.iter().any(|node| Arc::ptr_eq(node, &self.node)) {
                objects.push(self.node.clone());
            }
            return Ok(CowVal::Borrowed(object.value()));
        }
        let fact = match &self.fields {
            Some(fields) => fields[position].clone(),
            None => self.node.fact(field, self.evaluation),
        };
        let has_gap =
            || matches!(field.absence, Absence::Gap(gap) if self.node.subject(self.evaluation).gap(gap).is_some());
        if matches!(fact, Fact::Absent) || (fact.is_empty() && has_gap()) {
            return Err(self.lack(field, is_tested));
        }
        Ok(CowVal::Owned(self.value(fact, field.of)))
    }

    /// The checker lets two other names through: the time, and a relation that a mapping defines.
    fn unlisted(&self, name: &str) -> Box<dyn Val + 'v> {
        if name == NOW {
            self.evaluation.trace().now = true;
            return self.value(Moment::observed(self.evaluation.now).into(), FieldType::Timestamp);
        }
        self.value(self.node.subject(self.evaluation).linked(name).into(), FieldType::List(&SUBJECT))
    }

    fn lack(&self, field: &'static Field, is_tested: bool) -> ExecutionError {
        let key = Arc::new(field.name.to_owned());
        if is_tested {
            return ExecutionError::NoSuchKey(key);
        }
        let lack = Lack { key: key.clone(), node: self.node.clone(), record: self.record, field };
        self.evaluation.trace().lacks.push(lack);
        // A `?` earlier in the chain would swallow `NoSuchKey`, and so take an unknown fact for an absent one.
        if field.absence == Absence::Known {
            ExecutionError::NoSuchKey(key)
        } else {
            ExecutionError::UndeclaredReference(key)
        }
    }

    fn value(&self, fact: Fact, of: FieldType) -> Box<dyn Val + 'v> {
        let record = match of {
            FieldType::One(record) | FieldType::List(record) | FieldType::Map(record) => record,
            _ => self.record,
        };
        match fact {
            Fact::Absent => Box::new(cel::common::types::CelNull),
            Fact::Bool(value) => Box::new(CelBool::from(value)),
            Fact::Int(value) => Box::new(CelInt::from(value)),
            Fact::Double(value) => Box::new(CelDouble::from(value)),
            Fact::Text(text) => Box::new(CelString::from(text)),
            Fact::Time(Moment { at, basis }) => {
                let mut trace = self.evaluation.trace();
                trace.basis = trace.basis.max(Some(basis));
                Box::new(CelTimestamp::from(
                    DateTime::from_timestamp_millis(at.millis()).unwrap_or_default().fixed_offset(),
                ))
            }
            Fact::List(items) => {
                Box::new(CelList::from(items.iter().map(|item| self.value(item.clone(), of)).collect::<Vec<_>>()))
            }
            Fact::Map(entries) => {
                let entries =
                    entries.iter().map(|(key, item)| (CelMapKey::from(key.clone()), self.value(item.clone(), of)));
                Box::new(CelMap::from(entries.collect::<HashMap<_, _>>()))
            }
            Fact::Fields(fields) => {
                if std::ptr::eq(record, &CAUSE) && !self.node.is_linked() {
                    self.evaluation.trace().cause = true;
                }
                Box::new(Self { evaluation: self.evaluation, node: self.node.clone(), record, fields: Some(fields) })
            }
            Fact::Link(node) => Box::new(Self { evaluation: self.evaluation, node, record, fields: None }),
            Fact::Fetched => Box::new(Self { record, ..self.clone() }),
        }
    }
}

impl fmt::Debug for RecordValue<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.record.name)
    }
}

impl Val for RecordValue<'_> {
    fn get_type(&self) -> &Type {
        &RECORD_TYPE
    }

    fn cel_type() -> &'static Type {
        &RECORD_TYPE
    }

    fn as_indexer<'b, 'w>(&'b self) -> Option<&'b (dyn Indexer + 'w)>
    where
        Self: 'w,
    {
        Some(self)
    }

    fn clone_as_boxed<'w>(&self) -> Box<dyn Val + 'w>
    where
        Self: 'w,
    {
        Box::new(self.clone())
    }
}

impl Indexer for RecordValue<'_> {
    fn get<'b, 'w>(&'b self, key: &dyn Val) -> Result<CowVal<'b, 'w>, ExecutionError>
    where
        Self: 'w,
    {
        let name =
            key.downcast_ref::<CelString>().ok_or_else(|| ExecutionError::no_such_overload("_[_]", Vec::new()))?;
        self.read(name.inner())
    }

    fn steal<'w>(self: Box<Self>, key: &dyn Val) -> Result<Box<dyn Val + 'w>, ExecutionError>
    where
        Self: 'w,
    {
        self.get(key).map(CowVal::into_owned)
    }
}
