"""Any Linux machine that answers SSH. Arms run on its own kernel, and no guest is made."""
