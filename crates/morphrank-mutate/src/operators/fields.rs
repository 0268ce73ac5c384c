//! Deletes a field from a struct literal whose `..base` can supply it.

use syn::punctuated::Pair;
use syn::{ExprStruct, FieldValue, Member, Token};

use super::Change;
use crate::Operator;
use crate::syntax::{bytes, spell};

pub(crate) fn field_deletion(
    literal: &ExprStruct,
    field: &Pair<&FieldValue, &Token![,]>,
) -> Vec<Change> {
    let (Member::Named(name), Some(_)) = (&field.value().member, &literal.rest) else {
        return Vec::new();
    };
    let what = format!(
        "field {name} from struct {} expression",
        spell(&literal.path)
    );
    let change = Change::delete(Operator::StructField, bytes(field), &what);
    vec![change.within(bytes(literal)).in_a_copy()]
}
