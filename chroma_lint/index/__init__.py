"""What can be known without interpreting anything: the sites, what loads what, and what may reach a site."""
