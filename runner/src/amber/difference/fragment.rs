//! The draw that runs a fragment shader once: a triangle that covers one pixel's centre, and a vertex
//! shader that hands on what its vertices hold.

use std::collections::BTreeSet;

use spvcheck_engine::equiv::witness::{Source, Varying};
use spvcheck_engine::grammar::BuiltIn;

use super::Obstacle;
use super::literal::{component, number, row};
use super::writer::{Watched, Writer};
use crate::amber::number::{Component, Kind, Number};

/// From the pixel's centre. Their weights there are a half and two quarters, so interpolation is exact.
const FRONT_FACING_CORNERS: [[f64; 2]; 3] = [[-0.25, -0.25], [-0.25, 0.75], [0.75, -0.25]];
/// What a target holds where the fragment is discarded. A shader is unlikely to write it.
const CLEAR_COLOUR: &str = "77 77 77 77";
const CHANNELS: usize = 4;
const FLOAT: Component = Component {
    kind: Kind::Float,
    bytes: 4,
};

/// One vertex attribute, and the output that it is copied to.
struct Attribute {
    decorations: Vec<String>,
    ty: Component,
    /// Its components at each corner.
    corners: [Vec<Number>; 3],
}

impl Writer<'_> {
    /// The lines that a fragment shader's pipeline needs, and the commands that run it.
    pub(super) fn draw(&mut self) -> Result<(Vec<String>, String), Obstacle> {
        let built_in = |built_in, component| {
            let source = Source::BuiltIn {
                built_in,
                component,
            };
            let found = self.witness.inputs.iter().find(|it| it.source == source);
            found.map(|it| number(it.value).to_f64())
        };
        let [x, y, depth, inverse_w] = [(0, 0.5), (1, 0.5), (2, 0.5), (3, 1.0)]
            .map(|(axis, usual)| built_in(BuiltIn::FragCoord, axis).unwrap_or(usual));
        let [width, height] = [x, y].map(|at| (at as usize + 1).next_power_of_two());
        let mut corners = FRONT_FACING_CORNERS;
        if built_in(BuiltIn::FrontFacing, 0) == Some(0.0) {
            corners.swap(1, 2);
        }
        let position = |[right, down]: [f64; 2]| {
            let [x, y] =
                [(x + right) / width as f64, (y + down) / height as f64].map(|it| 2.0 * it - 1.0);
            [x, y, depth, 1.0]
                .map(|it| Number::Float(it / inverse_w))
                .to_vec()
        };
        let mut attributes = vec![Attribute {
            decorations: vec!["BuiltIn Position".to_owned()],
            ty: FLOAT,
            corners: corners.map(position),
        }];
        attributes.extend(self.varyings(corners)?);

        self.declare(vertex_shader(&attributes));
        let mut lines = vec![
            "ATTACH corners".to_owned(),
            format!("FRAMEBUFFER_SIZE {width} {height}"),
        ];
        for (index, Attribute { ty, corners, .. }) in attributes.iter().enumerate() {
            let ty = match corners[0].len() {
                1 => ty.to_string(),
                count => format!("vec{count}<{ty}>"),
            };
            let data = corners.clone().map(row).join("  ");
            self.declare(format!(
                "BUFFER attribute{index} DATA_TYPE {ty} DATA {data} END"
            ));
            lines.push(format!("VERTEX_DATA attribute{index} LOCATION {index}"));
        }
        let side = self.side;
        let mut commands = String::new();
        if let Source::Output {
            location,
            component: channel,
        } = self.disputed.source
        {
            let kind = component(self.disputed.value).kind;
            let numeric = match kind {
                Kind::Float => "SFLOAT",
                Kind::Signed => "SINT",
                Kind::Unsigned => "UINT",
            };
            let name = format!("output{location}");
            let own = self.own(&name, true);
            self.declare(format!("BUFFER {own} FORMAT R32G32B32A32_{numeric}"));
            lines.push(format!("BIND BUFFER {own} AS color LOCATION {location}"));
            commands = format!("CLEAR_COLOR {side} {CLEAR_COLOUR}\nCLEAR {side}\n");
            let pixel = y as usize * width + x as usize;
            self.watched = Some(Watched {
                name,
                offset: (pixel * CHANNELS + channel as usize) * FLOAT.bytes,
                component: Component { kind, ..FLOAT },
            });
        }
        Ok((
            lines,
            commands + &format!("RUN {side} DRAW_ARRAY AS TRIANGLE_LIST"),
        ))
    }

    /// An attribute for each run of like components in a location.
    fn varyings(&self, corners: [[f64; 2]; 3]) -> Result<Vec<Attribute>, Obstacle> {
        let located = self
            .witness
            .inputs
            .iter()
            .filter_map(|input| match input.source {
                Source::Input {
                    location,
                    component,
                } => Some((location, component, input)),
                _ => None,
            });
        let mut inputs: Vec<_> = located.collect();
        inputs.sort_by_key(|&(location, component, _)| (location, component));
        inputs.dedup_by_key(|&mut (location, component, _)| (location, component));
        let runs = inputs.chunk_by(|a, b| {
            (a.0, a.1 + 1, component(a.2.value)) == (b.0, b.1, component(b.2.value))
        });
        let attribute = |run: &[(u32, u32, &Varying)]| {
            let (location, first, input) = run[0];
            let ty = component(input.value);
            if ty.bytes != FLOAT.bytes {
                return Err(format!("input location {location} is not of 32 bits"));
            }
            let at = |[right, down]: [f64; 2]| {
                let value =
                    |&(.., input): &(u32, u32, &Varying)| match (number(input.value), input.slopes)
                    {
                        (value, [0.0, 0.0]) => value,
                        (value, [dx, dy]) => {
                            ty.nearest(Number::Float(value.to_f64() + right * dx + down * dy))
                        }
                    };
                run.iter().map(value).collect()
            };
            let decorations = [format!("Location {location}"), format!("Component {first}")];
            Ok(Attribute {
                decorations: decorations[..1 + usize::from(first > 0)].to_vec(),
                ty,
                corners: corners.map(at),
            })
        };
        runs.map(attribute).collect()
    }
}

fn vertex_shader(attributes: &[Attribute]) -> String {
    let [mut interface, mut annotations, mut variables, mut code] = [const { String::new() }; 4];
    let mut vectors = BTreeSet::new();
    for (
        index,
        Attribute {
            decorations,
            ty,
            corners,
        },
    ) in attributes.iter().enumerate()
    {
        let ty = match corners[0].len() {
            1 => format!("%{ty}"),
            count => {
                vectors.insert(format!("%v{count}{ty} = OpTypeVector %{ty} {count}\n"));
                format!("%v{count}{ty}")
            }
        };
        interface += &format!(" %Input{index} %Output{index}");
        annotations += &format!("OpDecorate %Input{index} Location {index}\n");
        annotations.extend(
            decorations
                .iter()
                .map(|it| format!("OpDecorate %Output{index} {it}\n")),
        );
        for storage in ["Input", "Output"] {
            variables += &format!(
                "%{storage}{index}_type = OpTypePointer {storage} {ty}\n\
                 %{storage}{index} = OpVariable %{storage}{index}_type {storage}\n"
            );
        }
        code += &format!(
            "%value{index} = OpLoad {ty} %Input{index}\nOpStore %Output{index} %value{index}\n"
        );
    }
    let vectors: String = vectors.into_iter().collect();
    format!(
        "SHADER vertex corners SPIRV-ASM
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %main \"main\"{interface}
{annotations}%void = OpTypeVoid
%signature = OpTypeFunction %void
%float = OpTypeFloat 32
%int32 = OpTypeInt 32 1
%uint32 = OpTypeInt 32 0
{vectors}{variables}%main = OpFunction %void None %signature
%start = OpLabel
{code}OpReturn
OpFunctionEnd
END"
    )
}
