//! Compiles one expression, with the variables that it reads, and evaluates it.

use std::marker::PhantomData;
use std::sync::OnceLock;

use cel::common::ast::{Expr, LiteralValue};
use cel::common::types::{CelBool, CelString, CelTimestamp};
use cel::common::value::Val;
use cel::{Context, IdedExpr, Value};
use unwedge_sdk::{Refusal, Time};

use crate::check::shape::{self, Shape};
use crate::check::{Checker, KeyRead, ObjectPath, Variable};
use crate::failure::Failure;
use crate::functions::ENV;
use crate::macros::{Builder, expand};
use crate::masked::guarded;
use crate::mistake::{Mistake, Place};
use crate::model::{Evaluation, ROOT, RecordValue, Trace};
use crate::optimize::optimize;
use crate::quick::{self, Condition};
use crate::syntax::{DEEPEST, depth, is_identifier, parse, position};

/// What an expression has to give.
pub trait Output: Sized {
    const SHAPE: Shape;

    fn from_value(value: &dyn Val) -> Option<Self>;
}

impl Output for bool {
    const SHAPE: Shape = shape::BOOL;

    fn from_value(value: &dyn Val) -> Option<Self> {
        value.downcast_ref::<CelBool>().map(|value| *value.inner())
    }
}

impl Output for String {
    const SHAPE: Shape = shape::STRING;

    fn from_value(value: &dyn Val) -> Option<Self> {
        value.downcast_ref::<CelString>().map(|text| text.inner().into())
    }
}

impl Output for Time {
    const SHAPE: Shape = shape::TIMESTAMP;

    /// An object has its times as text.
    fn from_value(value: &dyn Val) -> Option<Self> {
        let time = match value.downcast_ref::<CelString>() {
            Some(text) => chrono::DateTime::parse_from_rfc3339(text.inner()).ok()?,
            None => *value.downcast_ref::<CelTimestamp>()?.inner(),
        };
        Some(Self::from_millis(time.timestamp_millis()))
    }
}

struct Definition {
    tree: IdedExpr,
    depth: usize,
}

/// The `variables` that have been defined so far.
#[derive(Default)]
pub struct Scope {
    variables: Vec<Variable>,
    definitions: Vec<Definition>,
}

impl Scope {
    pub fn define(&mut self, name: &str, source: &str, setting: &[&str]) -> Result<(), Refusal> {
        let key = |key| [setting, &[key]].concat();
        if !is_identifier(name) {
            return Err(Refusal::new(&key("name"), "is not a CEL identifier", "use only letters, digits and `_`"));
        }
        if self.variables.iter().any(|variable| variable.name == name) {
            return Err(Refusal::new(&key("name"), "is the name of an earlier variable", "rename one of them"));
        }
        self.add(name, source).map_err(|mistake| refusal(source, &mistake, &key("expression")))
    }

    pub fn add(&mut self, name: &str, source: &str) -> Result<(), Mistake> {
        let mut tree = parse(source)?;
        expand(&mut tree)?;
        let mut checker = Checker::new(&self.variables);
        let shape = checker.check(&mut tree)?;
        let reads = checker.reads;
        let depth = self.depth(&mut tree, &reads.variables)?;
        self.variables.push(Variable { name: name.into(), shape, reads });
        self.definitions.push(Definition { tree, depth });
        Ok(())
    }

    /// A variable is evaluated where it is first read, and so on top of the expression that reads it.
    fn depth(&self, tree: &mut IdedExpr, variables: &[usize]) -> Result<usize, Mistake> {
        let below = variables.iter().map(|index| self.definitions[*index].depth).max();
        let depth = depth(tree) + below.unwrap_or_default();
        if depth > DEEPEST { Err(Mistake::too_deep(Place::Start)) } else { Ok(depth) }
    }

    pub fn compile<T: Output>(&self, source: &str) -> Result<Expression<T>, Mistake> {
        let mut tree = parse(source)?;
        expand(&mut tree)?;
        let mut checker = Checker::new(&self.variables);
        checker.expect(&mut tree, &T::SHAPE)?;
        let reads = checker.reads;
        self.depth(&mut tree, &reads.variables)?;
        let paths = reads.object_paths();
        let variables: Vec<_> = self.definitions.iter().map(|definition| &definition.tree).collect();
        let quick =
            if T::SHAPE.is(&shape::BOOL) && !paths.is_empty() { quick::compile(&tree, &variables) } else { None };
        if !reads.variables.is_empty() {
            // A block evaluates each of its slots at most once, and only if it is read.
            let build = Builder(tree.id);
            let mut slots = vec![build.node(Expr::Literal(LiteralValue::Null)); self.definitions.len()];
            for index in &reads.variables {
                slots[*index] = self.definitions[*index].tree.clone();
            }
            tree = build.call("cel.@block", vec![build.list(slots), tree]);
        }
        optimize(&mut tree);
        Ok(Expression {
            tree,
            quick,
            guarded: OnceLock::new(),
            paths,
            keys: reads.keys,
            reads_status: reads.status,
            output: PhantomData,
        })
    }
}

pub fn describe(source: &str, mistake: &Mistake) -> String {
    format!("at {} of the expression, {}", position(source, &mistake.0.place), mistake.0.message)
}

pub fn refusal(source: &str, mistake: &Mistake, setting: &[&str]) -> Refusal {
    Refusal::new(setting, describe(source, mistake), &mistake.0.fix)
}

pub struct Expression<T> {
    pub tree: IdedExpr,
    pub quick: Option<Condition>,
    /// For objects with masked values.
    guarded: OnceLock<IdedExpr>,
    /// The paths of objects that it may read.
    pub paths: Vec<ObjectPath>,
    pub reads_status: bool,
    keys: Vec<KeyRead>,
    output: PhantomData<T>,
}

pub struct Evaluated<T> {
    pub result: Result<T, Failure>,
    pub trace: Trace,
}

impl<T: Output> Expression<T> {
    pub fn evaluate(&self, evaluation: &Evaluation<'_>) -> Evaluated<T> {
        if let Some(evaluated) = self.answer_quickly(evaluation) {
            return evaluated;
        }
        let evaluated = self.interpret(&self.tree, evaluation);
        if evaluation.has_met_mask(&evaluated.trace) {
            return self.interpret(self.guarded.get_or_init(|| guarded(&self.tree)), evaluation);
        }
        evaluated
    }

    fn answer_quickly(&self, evaluation: &Evaluation<'_>) -> Option<Evaluated<T>> {
        let quick = self.quick.as_ref()?;
        let object = evaluation.own_object().filter(|object| !object.has_mask)?;
        let answer = quick.answer(object.root())?;
        // Only a rule that fires has evidence.
        let trace =
            if answer.holds && answer.has_read_object { evaluation.own_object_trace() } else { Trace::default() };
        Some(Evaluated { result: Ok(T::from_value(&CelBool::from(answer.holds))?), trace })
    }

    fn interpret(&self, tree: &IdedExpr, evaluation: &Evaluation<'_>) -> Evaluated<T> {
        let mut context = Context::with_env(ENV.clone());
        context.add_variable_as_val(ROOT, Box::new(RecordValue::root(evaluation)));
        let value = Value::resolve_val(tree, &context);
        let trace = evaluation.take_trace();
        let result = match value {
            Ok(value) => T::from_value(&*value).ok_or_else(|| Failure::wrong_type(&*value, &T::SHAPE)),
            Err(error) => Err(Failure::of(&error, &trace, &self.keys, evaluation)),
        };
        Evaluated { result, trace }
    }
}
