//! The option that keeps `%1` from matching `%12`.

use crate::Outcome::{Fail, Pass};
use crate::{expect, options};

#[test]
fn an_id_matches_only_a_whole_id() {
    expect(
        &options(|o| o.whole_ids = true),
        &[
            ("CHECK: Store %1", "Store %12", Fail),
            ("CHECK: Store %su", "Store %sum", Fail),
            (
                "CHECK: Store %1\nCHECK-SAME: !",
                "Store %12\nStore %1!",
                Pass,
            ),
            ("CHECK: [[v:%[0-9]+]] =\nCHECK: [[v]]", "%1 = %12", Fail),
            (
                "CHECK: [[v:%[0-9]+]] =\nCHECK: [[v]]{{.*}}!",
                "%1 = %12!",
                Fail,
            ),
            ("CHECK: %[[v:[0-9]+]] = %[[v]]", "%1 = %12", Fail),
            ("CHECK: %[[#1]]", "%12", Fail),
        ],
    );
}

#[test]
fn other_words_and_negative_checks_still_match_in_part() {
    expect(
        &options(|o| o.whole_ids = true),
        &[
            ("CHECK: OpImageSample", "OpImageSampleImplicitLod", Pass),
            ("CHECK: _ptr_", "%_ptr_Function_int", Pass),
            ("CHECK: Load %", "Load %int", Pass),
            ("CHECK: %int_{{.*}}", "%int_7", Pass),
            (
                "CHECK: [[v:%[a-z]+]] \nCHECK: [[v]]_{{[0-9]}}",
                "%x %x_0",
                Pass,
            ),
            ("CHECK-NOT: %1", "%12", Fail),
        ],
    );
}
