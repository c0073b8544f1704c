"""Who may call: the admin token, paired devices, and the codes that pair them."""
