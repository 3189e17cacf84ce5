all_views: true
show_ir: true
