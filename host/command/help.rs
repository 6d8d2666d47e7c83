//! The examples at the end of each `--help`.

pub const COMMAND: &str = "\
Examples:
  eshmem new ring              Start a cargo project
  eshmem run ring              Build it and run it on 16 emulated cores
  eshmem test ring             Run its tests
  eshmem run -n 4 hello.c      Run one C file on 4 cores";

pub const RUN: &str = "\
Examples:
  eshmem run hello.rs
  eshmem run -n 4 sum.c -- first-argument
  eshmem run --mesh 8x8 --chaos 1 --timeout 10 ring
  eshmem run --set INPUT=data.bin --collect TOTAL --json result.json sum.elf
  eshmem run --check --trace trace.json --report report.html heat.rs
  eshmem run -n 1 producer.rs : -n 15 consumer.rs
  eshmem run --profile - fft.rs
  eshmem run --board hello.elf
  eshmem run --cluster --help  The options for this machine's MPI library
  eshmem run --cluster -n 64 --launcher srun --symmetric-size 2G heat.rs";

pub const DEBUG: &str = "\
Examples:
  eshmem debug -n 4 ring.c
  eshmem debug --check --batch --ex continue --ex backtrace heat.rs
  eshmem debug --listen 3333 ring";

pub const BUILD: &str = "\
Examples:
  eshmem build hello.rs
  eshmem build --opt-level s --layout cold-in-dram ring -o ring.elf
  eshmem build producer.rs : consumer.rs
  eshmem build --cluster heat.rs      An executable for mpirun or srun";

pub const NEW: &str = "\
Examples:
  eshmem new ring
  eshmem new --host filter";

pub const TEST: &str = "\
Examples:
  eshmem test                  Every test of the project around this folder
  eshmem test barrier          Those with `barrier` in their names
  eshmem test ring --list
  eshmem test sums.rs -n 4 --chaos 7
  eshmem test --cluster -n 4   On this machine's MPI library";

pub const ESDK: &str = "\
Examples:
  eshmem esdk ~/esdk           Then `source ~/esdk/setup.sh`, and use a project's own scripts
  ESHMEM_OPTIONS='--check --report report.html' ./run.sh
  ESHMEM_BOARD=1 ./run.sh      On a Parallella, use its chip";

pub const SIZE: &str = "\
Examples:
  eshmem size hello.rs
  eshmem size --symbols 30 ring.elf
  eshmem size -n 64 ring.elf";

pub const DISASM: &str = "\
Examples:
  eshmem disasm hello.rs
  eshmem disasm --function saxpy kernels.c";

pub const COMPLETIONS: &str = "\
Examples:
  eshmem completions bash > ~/.local/share/bash-completion/completions/eshmem
  eshmem completions zsh > ~/.zfunc/_eshmem
  eshmem completions fish > ~/.config/fish/completions/eshmem.fish";

pub const SELF_TEST: &str = "\
Examples:
  eshmem self-test             The probes and benchmarks alone
  eshmem self-test *.elf       These programs too";
