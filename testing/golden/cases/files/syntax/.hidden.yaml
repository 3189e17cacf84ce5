services: {hidden: {}}
