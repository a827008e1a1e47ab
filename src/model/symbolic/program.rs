//! A straight-line program over registers, which computes some of the lowering's steps.
//!
//! Instructions that nothing reads are dropped, and a register is reused after its last reader.

use super::instructions::{Instruction, index_thresholds, select};
use super::thresholds::ThresholdIndex;
use crate::theory::lower::{Step, StepId, Steps};
use crate::theory::schema::InputId;

/// Where the machine finds a number.
#[derive(Clone, Copy, Debug)]
pub(super) enum Location {
    Constant(f64),
    Input(InputId),
    Register,
}

#[derive(Clone, Debug)]
pub(super) struct Program {
    /// Searched before the instructions run.
    pub indexes: Vec<ThresholdIndex>,
    pub instructions: Vec<(StepId, Instruction)>,
    pub locations: Vec<Location>,
    /// The register of each result, within its bank.
    pub registers: Vec<usize>,
    /// How many registers hold truths, numbers and positions.
    pub bank_sizes: [usize; 3],
    pub truths: Vec<StepId>,
    pub numbers: Vec<StepId>,
}

impl Program {
    /// A program after which the machine can read these truths and numbers.
    pub(super) fn new(steps: &Steps, truths: Vec<StepId>, numbers: Vec<StepId>) -> Program {
        let wanted = || truths.iter().chain(&numbers).copied();
        let mut instructions = select(steps, &steps.needed_for(wanted()));
        let mut banks = vec![None; steps.len() + instructions.len()];
        for (id, instruction) in &instructions {
            banks[*id] = Some(match instruction {
                Instruction::Position { .. } => 2,
                Instruction::Plain(step) if step.is_number() => 1,
                _ => 0,
            });
        }

        // Going backwards, a result takes a register at its last reader and gives it up at its instruction.
        let mut registers: Vec<Option<usize>> = vec![None; banks.len()];
        let mut free: [Vec<usize>; 3] = Default::default();
        let mut bank_sizes = [0; 3];
        let mut claim = |id: StepId, registers: &mut [Option<usize>], free: &mut [Vec<usize>; 3]| {
            let Some(bank) = banks[id] else { return };
            registers[id].get_or_insert_with(|| {
                free[bank].pop().unwrap_or_else(|| {
                    bank_sizes[bank] += 1;
                    bank_sizes[bank] - 1
                })
            });
        };
        wanted().for_each(|id| claim(id, &mut registers, &mut free));
        for (id, instruction) in instructions.iter().rev() {
            if let Some((bank, register)) = banks[*id].zip(registers[*id]) {
                instruction.operands().into_iter().for_each(|operand| claim(operand, &mut registers, &mut free));
                free[bank].push(register);
            }
        }
        instructions.retain(|&(id, _)| registers[id].is_some());
        let registers = registers.into_iter().map(Option::unwrap_or_default).collect();
        let locations = (0..steps.len()).map(|id| match steps[id] {
            Step::Constant(bits) => Location::Constant(f64::from_bits(bits)),
            Step::Input(input) => Location::Input(input),
            _ => Location::Register,
        });
        let (locations, indexes) = (locations.collect(), index_thresholds(steps, &mut instructions));
        Program { indexes, instructions, locations, registers, bank_sizes, truths, numbers }
    }
}
