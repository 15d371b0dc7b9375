//! Parses an expression, and finds the places of its nodes.
//!
//! This uses the crate's Pratt parser. Its default one, from ANTLR, adds half a megabyte to the component.

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr};
use cel::parser::pratt_parser::{Lexer, TokenKind};
use cel::parser::{ParseError, PrattParser};

use crate::mistake::{Mistake, Place, Position};

/// How deep a tree may be. Parsing, checking and evaluating all recurse, and must fit the component's stack.
pub const DEEPEST: usize = 64;
const MOST_BRACKETS: usize = 24;

fn parser() -> PrattParser {
    PrattParser::new().enable_optional_syntax(true).enable_ident_escape_syntax(true)
}

pub fn parse(source: &str) -> Result<IdedExpr, Mistake> {
    limit_depth(source)?;
    parser().parse(source).map_err(|failed| match failed.errors.iter().find(|error| error.pos.0 > 0) {
        Some(error) => syntax_error(source, error),
        None => Mistake::new(Place::Start, "the expression is not CEL", "correct it"),
    })
}

fn syntax_error(source: &str, error: &ParseError) -> Mistake {
    let line = usize::try_from(error.pos.0 - 1).unwrap_or_default();
    let column = usize::try_from(error.pos.1 - 1).unwrap_or_default();
    let offset = source.split_inclusive('\n').take(line).map(str::len).sum::<usize>() + column;
    let rest = source.get(offset..).unwrap_or_default();
    let word = rest.split_whitespace().next().unwrap_or_default();
    let fix = match word {
        "=" => "compare with `==`",
        "and" | "&" => "write `&&`",
        "or" | "|" => "write `||`",
        "" => "complete the expression",
        _ if source[..offset.min(source.len())].ends_with("has") || rest.starts_with(['[', '.']) => {
            "write has(a.b) for a field, or 'key' in a for a key"
        }
        _ => "correct the expression",
    };
    let message =
        error.msg.trim_start_matches("Syntax error: ").replace("'<EOF>'", "<EOF>").replace("<EOF>", "the end");
    Mistake::new(Place::Offset(offset), format!("syntax error: {message}"), fix)
}

/// What the tokens within one pair of brackets add to the depth of the tree.
#[derive(Default)]
struct Level {
    conditionals: usize,
    /// The operators in the current chain, such as `a + b + c`.
    operators: usize,
    /// The depth of the current operand, such as `a.b.c`.
    operand: usize,
    deepest_operand: usize,
    deepest_chain: usize,
}

impl Level {
    fn depth(&mut self) -> usize {
        self.deepest_operand = self.deepest_operand.max(self.operand);
        self.deepest_chain = self.deepest_chain.max(self.operators + self.deepest_operand);
        self.conditionals + self.deepest_chain
    }
}

/// The parser limits only brackets, so a long chain would overflow the stack within it.
fn limit_depth(source: &str) -> Result<(), Mistake> {
    use TokenKind::*;
    let mut lexer = Lexer::new(source);
    let mut outer = Vec::new();
    let mut level = Level::default();
    let mut previous = TokEnd;
    loop {
        let token = lexer.lex();
        match token.kind {
            TokEnd => return Ok(()),
            TokWhitespace | TokComment => continue,
            TokLeftParen | TokLeftBracket | TokLeftBrace => outer.push(std::mem::take(&mut level)),
            TokRightParen | TokRightBracket | TokRightBrace => {
                let inner = level.depth();
                level = outer.pop().unwrap_or(level);
                level.operand = level.operand.max(inner) + 1;
            }
            TokDot => level.operand += 1,
            TokQuestion if previous != TokDot => level.conditionals += 1,
            // The parser balances a chain of `&&` or `||`.
            TokComma | TokColon | TokLogicalAnd | TokLogicalOr => {
                level =
                    Level { conditionals: level.conditionals, deepest_chain: level.deepest_chain, ..Level::default() }
            }
            TokMinus | TokPlus | TokAsterisk | TokSlash | TokPercent | TokIn | TokEqualEqual | TokExclamationEqual
            | TokLess | TokLessEqual | TokGreater | TokGreaterEqual => {
                level.operators += 1;
                level.operand = 0;
            }
            _ => {}
        }
        let conditionals: usize = outer.iter().map(|level| level.conditionals).sum();
        if outer.len() > MOST_BRACKETS || conditionals + level.depth() > DEEPEST {
            return Err(Mistake::too_deep(Place::Offset(token.start)));
        }
        previous = token.kind;
    }
}

pub fn position(source: &str, place: &Place) -> Position {
    let offset = match place {
        Place::Start => 0,
        Place::Offset(offset) => *offset,
        Place::Node(node) => {
            let offset = offset_of(source, *node);
            // A call is placed at its bracket, and a reader looks for its name.
            match source.split_at_checked(offset) {
                Some((before, after)) if after.starts_with('(') => before.trim_end_matches(is_in_name).len(),
                _ => offset,
            }
        }
        Place::Name { node, name } => {
            let offset = offset_of(source, *node);
            let is_whole =
                |at: &usize| !source[..*at].ends_with(is_in_name) && !source[at + name.len()..].starts_with(is_in_name);
            let mut uses = source.match_indices(name.as_str()).map(|(at, _)| at);
            uses.find(|at| *at >= offset && is_whole(at)).unwrap_or(offset)
        }
    };
    Position::of(source, offset)
}

pub fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

pub fn is_identifier(name: &str) -> bool {
    name.chars().all(is_in_name) && name.starts_with(|first: char| !first.is_ascii_digit())
}

/// The parser hands out offsets only with an error, so this parses again with a stray bracket at the end.
fn offset_of(source: &str, node: u64) -> usize {
    let errors = parser().parse(&format!("{source}\n)")).err().map(|failed| failed.errors).unwrap_or_default();
    let range = errors.iter().find_map(|error| error.source_info.as_ref()?.offset_for(node));
    range.map_or(0, |(start, _)| start as usize)
}

pub fn children(node: &mut IdedExpr) -> Vec<&mut IdedExpr> {
    match &mut node.expr {
        Expr::Call(call) => call.target.as_deref_mut().into_iter().chain(&mut call.args).collect(),
        Expr::Comprehension(each) => {
            vec![&mut each.iter_range, &mut each.accu_init, &mut each.loop_cond, &mut each.loop_step, &mut each.result]
        }
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => {
            let mut all = Vec::new();
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    all.extend([&mut entry.key, &mut entry.value]);
                }
            }
            all
        }
        Expr::Select(select) => vec![&mut select.operand],
        _ => Vec::new(),
    }
}

pub fn depth(node: &mut IdedExpr) -> usize {
    1 + children(node).into_iter().map(depth).max().unwrap_or_default()
}
