import express from "express";
import { db, orders } from "./db.js";
import { signIn } from "./sign-in.js";

const app = express();
app.use(express.json(), signIn);

app.get("/orders/count", async (_req, res) => {
  res.json(await db.$count(orders));
});

app.listen(3000, "127.0.0.1");
