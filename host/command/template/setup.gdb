# The emulator steps for GDB, which would otherwise try it with breakpoints in RV32 code.
set osabi none
# A watchpoint belongs to the PE that is selected when GDB passes it on.
set breakpoint always-inserted on
set print thread-events off
set remotetimeout unlimited
# Other PEs' breakpoints do not cut a step short. GDB allows this only once it has connected.
define target hookpost-remote
set scheduler-locking step
end
