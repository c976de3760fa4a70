"""Hardware in the loop: the serial link, boards and emulators, and host-versus-device comparison."""
