services: {café: {}}
