"""The collar's wire protocol, serial link and emulator."""
