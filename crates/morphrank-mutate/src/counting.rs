//! Helps the mutants that need a build of their own: it gives them fuel, and a site for their reach.

use crate::obstacle::Obstacle;
use crate::outline::Tick;
use crate::plan::{Placement, Treatment};
use crate::render::tick;
use crate::splice::{Wrap, splice};
use crate::syntax::words;
use crate::{Plan, RUNTIME_CRATE};

impl Plan<'_> {
    /// Writes the program with one mutant as a plain edit, and with no switch, but so that it counts
    /// fuel. It gives `None` where counting might change the mutant. It is internal to morphrank's crates.
    #[doc(hidden)]
    pub fn render_counting(&self, index: usize) -> Option<Vec<String>> {
        use Obstacle::{MovesPosition, PatchOutsideBody, ReadsPosition, SyntaxError, TurnedOff};
        if let Placement::Alone(
            MovesPosition | ReadsPosition | PatchOutsideBody | SyntaxError | TurnedOff(_),
        ) = self.placements[index]
        {
            return None;
        }
        let mutation = &self.sources.mutations[index];
        let files = self.sources.files.iter().enumerate();
        let texts = files.map(|(number, file)| {
            let mut wraps = Vec::new();
            for (function, outline) in self.functions_in(number).zip(&file.functions) {
                if self.treatments[function] == Treatment::Switched
                    && outline.const_keyword.is_none()
                {
                    wraps.push(tick(RUNTIME_CRATE, &Tick::Loop(outline.body.clone())));
                    wraps.extend(outline.ticks.iter().map(|it| tick(RUNTIME_CRATE, it)));
                }
            }
            let edit = Wrap::replacing(mutation.mutant.span.clone(), &mutation.mutant.replacement);
            wraps.extend((number == mutation.file).then_some(edit));
            splice(&file.text, 0..file.text.len(), wraps).text
        });
        Some(texts.collect())
    }

    /// Tells whether the mutant can change its function's type, and so break the build of code that
    /// never calls it. It is internal to morphrank's crates.
    #[doc(hidden)]
    pub fn may_change_a_type(&self, index: usize) -> bool {
        let text = &self.sources.files[self.sources.mutations[index].file].text;
        self.function_of(index).is_none_or(|function| {
            words(&text[self.function(function).signature.clone()])
                .any(|it| it == "async" || it == "impl")
        })
    }

    /// Gives a site that a relation must reach for the mutant to matter to it, wherever it is placed.
    /// It is internal to morphrank's crates.
    #[doc(hidden)]
    pub fn entry_of(&self, index: usize) -> Option<u32> {
        let function = self.function_of(index)?;
        let outline = self.function(function);
        // A refused copy may hold an item that a macro makes, and a position is read far away.
        let acts_from_afar = matches!(
            self.placements[index],
            Placement::Alone(Obstacle::CopyRefused(_) | Obstacle::MovesPosition)
        );
        let is_entered =
            self.treatments[function] == Treatment::Switched && outline.const_keyword.is_none();
        (is_entered && outline.is_self_contained && !acts_from_afar).then_some(function as u32)
    }
}
