"""Our plugin, which carries out the rules inside the host: the bridge, its process, and the installer."""
