"""What the window stores: each view's options, `.tokviz` files, migrations and sessions."""
