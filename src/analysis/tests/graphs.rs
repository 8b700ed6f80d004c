//! The analyses against their definitions, on seeded random graphs.

use std::fmt::Write;

use super::load;
use crate::analysis::{CallGraph, Cfg, Dominators};

const HEAD: &str =
    "%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool\n%c = OpUndef %bool\n";

/// Two successors for each node.
fn random_graph(seed: u64) -> Vec<[usize; 2]> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let count = rng.usize(1..14);
    (0..count)
        .map(|_| [rng.usize(..count), rng.usize(..count)])
        .collect()
}

/// The nodes that `starts` lead to without entering `avoided`.
fn reached(graph: &[[usize; 2]], starts: &[usize], avoided: Option<usize>) -> Vec<bool> {
    let (mut seen, mut pending) = (vec![false; graph.len()], starts.to_vec());
    while let Some(node) = pending.pop() {
        if Some(node) != avoided && !std::mem::replace(&mut seen[node], true) {
            pending.extend(graph[node]);
        }
    }
    seen
}

#[test]
fn a_block_dominates_those_that_cannot_be_reached_without_it() {
    for graph in (0..300).map(random_graph) {
        let mut text = format!("{HEAD}%f = OpFunction %void None %fn\n");
        for (node, [a, b]) in graph.iter().enumerate() {
            writeln!(
                text,
                "%n{node} = OpLabel\nOpBranchConditional %c %n{a} %n{b}"
            )
            .unwrap();
        }
        let (module, _) = load(&(text + "OpFunctionEnd"));
        let dominators = Dominators::new(Cfg::new(&module, module.functions().next().unwrap()));
        let (blocks, reachable) = (dominators.cfg().blocks(), reached(&graph, &[0], None));
        for a in 0..graph.len() {
            let without = reached(&graph, &[0], Some(a));
            for b in 0..graph.len() {
                let expected = a == b || reachable[b] && !without[b];
                assert_eq!(
                    dominators.dominates(blocks[a], blocks[b]),
                    expected,
                    "{a} over {b} in {graph:?}"
                );
                let above_both = |&&block: &&_| {
                    [a, b]
                        .iter()
                        .all(|&node| reachable[node] && dominators.dominates(block, blocks[node]))
                };
                assert_eq!(
                    dominators.common_dominator(blocks[a], blocks[b]).as_ref(),
                    dominators.preorder().iter().rfind(above_both),
                    "{a} and {b} in {graph:?}"
                );
            }
        }
    }
}

#[test]
fn a_function_is_recursive_if_its_callees_lead_back_to_it() {
    for graph in (0..300).map(random_graph) {
        let mut text = HEAD.to_owned();
        for (node, [a, b]) in graph.iter().enumerate() {
            writeln!(
                text,
                "%f{node} = OpFunction %void None %fn\n%l{node} = OpLabel"
            )
            .unwrap();
            writeln!(
                text,
                "%a{node} = OpFunctionCall %void %f{a}\n%b{node} = OpFunctionCall %void %f{b}"
            )
            .unwrap();
            text += "OpReturn\nOpFunctionEnd\n";
        }
        let (module, _) = load(&text);
        let calls = CallGraph::new(&module);
        for (node, function) in module.functions().enumerate() {
            assert_eq!(
                calls.is_recursive(function),
                reached(&graph, &graph[node], None)[node],
                "{node} in {graph:?}"
            );
        }
    }
}
