# A worker's configuration: penstock worker --config worker.yaml
connections:
  shop: mysql://penstock:${SHOP_PASSWORD}@mysql:3306/shop
  new: postgres://penstock:${NEW_PASSWORD}@postgres:5432/shop
