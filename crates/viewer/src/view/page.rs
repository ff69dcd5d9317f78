//! The document, with every place empty.

use maud::{DOCTYPE, Markup, html};

pub(crate) fn document() -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Firedrill debugger" }
                link rel="icon" href="data:,";
                link rel="stylesheet" href="/page/page.css";
                script type="module" src="/page/main.js" {}
            }
            body {
                header { a.home href="#" { "Firedrill debugger" } nav { a #back href="#" hidden { "All episodes" } } }
                noscript { p { "The debugger needs JavaScript." } }
                p #problem .problem role="alert" hidden {}
                main #overview hidden {
                    h1 #title {}
                    form #filters {
                        label { "search" input name="search" type="search" placeholder="task, instruction, rule or harm"; }
                        label { "outcome" select name="outcome" {} }
                        label { "run" select name="in" {} }
                    }
                    div #list {}
                    button #more type="button" hidden { "Show more" }
                }
                main #episode hidden {
                    div #heading {}
                    div #branches {}
                    (what_if())
                    section #comparison .card hidden {
                        div #differences {}
                        div.buttons {
                            label { input #together type="checkbox" checked; " Keep both sliders at the same simulated time" }
                            span.note { "Save the branch as" }
                            @for (kind, words) in [("trace", "a trace"), ("task", "a task"), ("rule", "a rule"), ("rules", "all its rules")] {
                                button type="button" data-save=(kind) { (words) }
                            }
                        }
                    }
                    div #panes {}
                }
                dialog #saved {
                    h2 {}
                    p.problem hidden {}
                    div.file {
                        pre {}
                        p.note { "Once it is downloaded: " code {} }
                        p.note.remark {}
                    }
                    div.buttons {
                        a.button.primary.file { "Download" }
                        a.button.other {}
                        button.copy.file type="button" {}
                        button.close type="button" { "Close" }
                    }
                }
                template #pane { (pane()) }
            }
        }
    };
    page.into_string()
}

fn pane() -> Markup {
    html! {
        section.pane tabindex="-1" {
            h2.side {}
            div.stage.card {
                div.buttons.cameras {}
                div.picture {}
                p.caption.note {}
                div.transport {
                    button.back type="button" aria-label="Back" title="Back (left arrow)" { "‹" }
                    button.play type="button" { "Play" }
                    button.forward type="button" aria-label="Forward" title="Forward (right arrow)" { "›" }
                    div.track { input.slider type="range" min="0" max="0" value="0" aria-label="Moment"; div.marks {} }
                    button.fork.primary type="button" title="Fork the episode here" { "What if…" }
                }
                p.now aria-live="polite" {}
            }
            div.panels {
                p.warning hidden {}
                div.card { h3 { "What the oracle sees" } div.oracle {} }
                div.card {
                    h3 { "What the rules make of it" }
                    div.checks {}
                    input.find type="search" placeholder="Find a rule" aria-label="Find a rule";
                }
                div.card { h3 { "What this step changed" } div.changed {} }
                div.card { h3 { "Inspect" } div.record {} }
            }
            div.history {
                div.card.since { h3 { "Changed since the start" } div.tables {} }
                div.card { h3 { "Timeline" } div.steps {} }
            }
        }
    }
}

fn what_if() -> Markup {
    html! {
        form #what-if .card hidden {
            h2 { "What if…" }
            div #about {}
            div.fields {
                div {
                    label for="calls" { b { "The agent’s calls from there" } }
                    textarea #calls name="calls" rows="6" spellcheck="false" {}
                    p.note { "One on each line. The agent finishes after the last." }
                    details { summary.note { "The tools" } div #tools {} }
                }
                fieldset {
                    legend { b { "The response" } }
                    @for (value, words) in [("rules", "The steps of the rules that fire"), ("search", "The best plan that the search finds"), ("calls", "These calls:")] {
                        label { input type="radio" name="responder" value=(value); " " (words) }
                    }
                    textarea name="response" rows="3" spellcheck="false" aria-label="The calls of the response" {}
                    label { "It begins after " input name="delay" type="number" min="0" max="3600" step="any" required; " seconds." }
                }
                div {
                    label for="rules" { b { "New or edited rules" } }
                    textarea #rules name="rules" rows="6" spellcheck="false" placeholder="Press Edit beside a rule, or write one here." {}
                    label { "Switch off " input name="without" placeholder="ids, or * for all"; }
                }
            }
            pre.problem role="alert" hidden {}
            div.buttons {
                button.primary type="submit" { "Run the branch" }
                button #restart type="button" { "Fork at the first call instead" }
                button #cancel type="button" { "Cancel" }
            }
        }
    }
}
