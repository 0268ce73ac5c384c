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
    vec![Change::delete(Operator::StructField, bytes(field), &what).within(bytes(literal))]
}
