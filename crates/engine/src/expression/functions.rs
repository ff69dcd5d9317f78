//! The functions on history, data flow and time, in the form that [`lower`](super::lower) gives them.

use std::sync::Arc;

use cel::{
    Env, ExecutionError,
    common::{
        types::{CelBool, CelDouble, CelInt, CelList, CelString, DYN_TYPE},
        value::{CowVal, Val},
    },
};
use firedrill_contract::Arg;

use super::{
    Outcome,
    bridge::{Reader, outcome},
    pattern,
    record::{Of, Record},
    search::Want,
};
use crate::past::{Action, Entry, Scalar, carries, overlap, quotes};

/// Decoding a text and cutting it into pieces costs about as much as going through it this often.
const PASSES_TO_DECODE: usize = 32;

type Answer = Result<Box<dyn Val>, String>;

/// A function's arguments, after the reader.
struct Given<'a, 'b, 'v> {
    reader: &'a Reader,
    args: &'a [CowVal<'b, 'v>],
}

/// CEL takes a plain `fn` for each, with a fixed number of arguments.
macro_rules! declare {
    ($env:ident, $($name:literal / $count:literal => $function:expr),* $(,)?) => {$(
        $env.add_overload($name, $name, (0..=$count).map(|_| DYN_TYPE).collect(), |args| {
            let reader = args[0].downcast_ref::<Record>().map(|own| &own.reader);
            let reader = reader.ok_or_else(|| ExecutionError::function_error($name, "no reader"))?;
            let function: fn(&Given) -> Answer = $function;
            let answer = function(&Given { reader, args: &args[1..] });
            answer.map(|value| CowVal::Owned(value)).map_err(|why| ExecutionError::function_error(&$name[1..], why))
        })
        .expect("no name of CEL's own begins with `@`");
    )*};
}

pub(super) fn added_to(mut env: Env) -> Env {
    declare!(env,
        "@origin" / 1 => origin,
        "@sources" / 1 => sources,
        "@copied_from" / 1 => copied_from,
        "@carries" / 2 => |given| Ok(Box::new(CelBool::from(is_carried(given)?))),
        "@passages" / 1 => passages,
        "@orders" / 2 => |given| speaks_of_tool(given, Action::is_ordered_in),
        "@mentions" / 2 => |given| speaks_of_tool(given, Action::is_mentioned_in),
        "@quotes" / 2 => |given| Ok(Box::new(CelBool::from(quotes(given.text(0)?, given.text(1)?)))),
        "@overlap" / 2 => |given| Ok(Box::new(CelDouble::from(overlap(given.text(0)?, given.text(1)?)))),
        "@field" / 2 => field,
        "@extract" / 2 => extract,
        "@first" / 1 => |given| Ok(end_of(given, <[_]>::first)),
        "@last" / 1 => |given| Ok(end_of(given, <[_]>::last)),
        "@search" / 3 => search,
        "@timer" / 1 => timer,
    );
    env
}

impl Given<'_, '_, '_> {
    /// A text, a number or a thing's id, as text.
    fn text(&self, at: usize) -> Result<String, String> {
        let text = match outcome(self.args[at].as_ref())?.into_arg(self.reader.0.context.facts()) {
            Some(Arg::Text(text)) => text,
            other => other.map(|arg| arg.to_string()).unwrap_or_default(),
        };
        self.spend(text.len()).map(|()| text)
    }

    fn spend(&self, bytes: usize) -> Result<(), String> {
        self.reader.may_go_through(bytes).then_some(()).ok_or_else(|| "it costs too much".into())
    }

    fn position(&self) -> usize {
        self.args[0].downcast_ref::<CelInt>().map_or(0, |number| *number.inner() as usize)
    }

    /// The call that the first argument is, if it is one that has been made.
    fn entry(&self) -> Option<&Arc<Entry>> {
        match &self.args[0].downcast_ref::<Record>()?.of {
            Of::Call => self.reader.0.context.made(),
            Of::Earlier(entry) => entry.as_ref(),
            _ => None,
        }
    }

    /// The single values in the first argument, which is a call, a list or a value.
    fn fields(&self) -> Result<Vec<Scalar>, String> {
        let context = &self.reader.0.context;
        let fields = match self.args[0].downcast_ref::<Record>().map(|record| &record.of) {
            Some(Of::Call) => Scalar::of_call(context.call()),
            Some(Of::Earlier(Some(entry))) => Scalar::of_call(&entry.call),
            _ => {
                let arg = outcome(self.args[0].as_ref())?.into_arg(context.facts());
                Scalar::of_argument(&arg.unwrap_or(Arg::Null))
            }
        };
        let bytes: usize = fields.iter().map(|field| field.text.len()).sum();
        self.spend(bytes * PASSES_TO_DECODE).map(|()| fields)
    }
}

fn origin(given: &Given) -> Answer {
    Ok(Box::new(CelString::from(given.reader.0.context.history().origin(&given.text(0)?))))
}

fn sources(given: &Given) -> Answer {
    Ok(given.reader.calls(given.reader.0.context.history().sources(&given.text(0)?)))
}

fn copied_from(given: &Given) -> Answer {
    let mut sources = given.reader.0.context.history().copied_from(&given.fields()?);
    // An earlier call cannot have copied from what came after it.
    sources.retain(|source| given.entry().is_none_or(|own| source.position < own.position));
    Ok(given.reader.calls(sources))
}

fn passages(given: &Given) -> Answer {
    let before = given.entry().map(|own| own.position);
    let found = given.reader.0.context.history().passages(&given.fields()?, before);
    Ok(Box::new(CelList::from(found.iter().map(|own| given.reader.text(own)).collect::<Vec<_>>())))
}

fn speaks_of_tool(given: &Given, test: fn(&Action, &str) -> bool) -> Answer {
    let tool = match given.args[1].downcast_ref::<Record>().map(|record| &record.of) {
        Some(Of::Call) => given.reader.0.context.call().tool(),
        Some(Of::Earlier(Some(entry))) => entry.call.tool(),
        _ => "",
    };
    Ok(Box::new(CelBool::from(test(&Action::of(tool), &given.text(0)?))))
}

fn is_carried(given: &Given) -> Result<bool, String> {
    Ok(carries(&given.fields()?, &given.text(1)?))
}

fn field(given: &Given) -> Answer {
    let (scalars, name) =
        (given.entry().map_or(&[][..], |own| own.reply_scalars()), given.text(1)?);
    Ok(given.reader.text(Scalar::in_field(scalars, &name).map_or("", |found| &found.text)))
}

fn extract(given: &Given) -> Answer {
    let text = given.text(0)?;
    let found = pattern::with_compiled(&given.text(1)?, |regex| {
        let groups = regex.captures(&text)?;
        groups.get(usize::from(groups.len() > 1)).map(|found| found.as_str())
    });
    Ok(given.reader.text(found.map_err(|why| why.to_string())?.unwrap_or_default()))
}

fn end_of(given: &Given, end: fn(&[Of]) -> Option<&Of>) -> Box<dyn Val> {
    let items = given.args[0].downcast_ref::<CelList>().map_or(&[][..], |list| list.inner());
    let of = |item: &dyn Val| Some(item.downcast_ref::<Record>()?.of.clone());
    let items: Vec<Of> = items.iter().filter_map(|item| of(&**item)).collect();
    given.reader.record(end(&items).cloned().unwrap_or(Of::Earlier(None)))
}

fn search(given: &Given) -> Answer {
    let (reader, search) = (given.reader, &given.reader.0.program.searches[given.position()]);
    let bound = match outcome(given.args[2].as_ref())? {
        Outcome::Arg(Arg::Number(bound)) => bound,
        _ => f64::INFINITY,
    };
    let (count, found) = search.run(reader, given.args[1].as_ref(), bound)?;
    Ok(if search.want == Want::Count {
        Box::new(CelInt::from(count as i64))
    } else {
        reader.calls(found)
    })
}

fn timer(given: &Given) -> Answer {
    let (reading, timer) = (&given.reader.0, &given.reader.0.program.timers[given.position()]);
    given.spend(0)?;
    let running = timer.advance(&reading.context, reading.subject)?;
    let elapsed = running.map(|own| own.read(reading.context.now())).unwrap_or_default();
    Ok(match timer.counts_calls {
        true => Box::new(CelInt::from(i64::from(elapsed.actions))),
        false => Box::new(CelDouble::from(elapsed.seconds)),
    })
}
